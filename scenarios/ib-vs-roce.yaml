description: InfiniBand, RoCE with ECMP and RoCE with adaptive routing, on the same 64 H100 GPUs

servers: {preset: hgx-h100, count: 8}
# A leaf per server, so that all traffic between servers crosses the spines. With rail wiring, a ring
# would never leave its leaf, and the three designs would all but tie.
topology: {kind: leaf-spine, leaves: 8, spines: 4, wiring: top-of-rack}
fabric: {rate: 400Gbps}

# For the traffic of a mixture of experts, add --set jobs.job.collective=alltoall, which takes longer.
jobs:
  job: {collective: all_reduce, size: 128MiB, env: {NCCL_ALGO: Ring}}

designs:
  infiniband: {fabric.type: infiniband}
  roce: {fabric.type: roce, fabric.routing: ecmp}
  roce-adaptive: {fabric.type: roce, fabric.routing: adaptive}

sweep:
  # Where flows collide is chance, so each design runs with several hashes.
  seed: {from: 1, to: 8}

expect:
  - {metric: outcome, equals: completed}
  - {metric: drops, equals: 0}
  # With the load spread evenly, what is left is framing (4,178 B against 4,122) and latency.
  - {metric: busbw_GBps, design: roce-adaptive, relative_to: infiniband, min: 90%}
  # Hashing 16 flows over 8 uplinks puts 4 or more on one of them, at some leaf, almost surely.
  # Each then gets 25% of a link, where it would use about 28%.
  - {metric: busbw_GBps, design: roce, relative_to: roce-adaptive, max: 95%}
