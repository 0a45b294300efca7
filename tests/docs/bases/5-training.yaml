servers: {preset: host, count: 2}
jobs:
  step: {training: {steps: [{compute: 5us}, {collective: all_reduce, size: 64KiB, group: data}]}}
designs:
  infiniband: {fabric.type: infiniband}
  roce: {fabric.type: roce}
