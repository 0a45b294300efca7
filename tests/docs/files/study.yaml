servers: {preset: host, count: 2}
jobs:
  gradients: {collective: all_reduce, size: 64KiB}
designs:
  infiniband: {fabric.type: infiniband}
  roce: {fabric.type: roce}
sweep: {seed: [1, 2, 3]}
