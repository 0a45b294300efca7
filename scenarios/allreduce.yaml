description: An all-reduce size sweep on 64 H100 GPUs over a 400G RoCE leaf-spine

servers: {preset: hgx-h100, count: 8}
topology: {kind: leaf-spine, leaves: 8, spines: 4, wiring: rail}
fabric: {rate: 400Gbps}

jobs:
  gradients:
    collective: all_reduce
    size: {from: 1MiB, to: 1GiB, factor: 2}

expect:
  - {metric: outcome, equals: completed}
  - {metric: drops, equals: 0}
  # Eight 400G rails carry 8 x 50 x 4096 / 4178 GB/s of payload.
  - {metric: busbw_GBps, max: 392.2}
