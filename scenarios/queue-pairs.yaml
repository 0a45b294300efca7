description: More queue pairs per connection give ECMP more flows to spread

servers: {preset: hgx-h100, count: 4}
topology: {kind: leaf-spine, leaves: 4, spines: 8, wiring: top-of-rack}

jobs:
  gradients:
    collective: all_reduce
    size: 256MiB
    env: {NCCL_ALGO: Ring, NCCL_PROTO: Simple, NCCL_IB_SPLIT_DATA_ON_QPS: 1}

designs:
  1-qp: {jobs.gradients.env.NCCL_IB_QPS_PER_CONNECTION: 1}
  4-qps: {jobs.gradients.env.NCCL_IB_QPS_PER_CONNECTION: 4}
  16-qps: {jobs.gradients.env.NCCL_IB_QPS_PER_CONNECTION: 16}

sweep:
  seed: [1, 2, 3]

expect:
  - {metric: drops, equals: 0}
  # The fullest of 8 uplinks has about 2.1 times the mean of 16 flows, and 1.25 times that of 256.
  - {metric: busbw_GBps, design: 16-qps, relative_to: 1-qp, min: 120%}
