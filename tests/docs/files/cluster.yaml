servers: {preset: hgx-h100, count: 2}
jobs:
  gradients: {collective: all_reduce, size: 64KiB}
