description: InfiniBand, RoCE with ECMP and RoCE with adaptive routing, on the same 64 H100 GPUs

servers: {preset: hgx-h100, count: 8}
# A leaf per server, so that all traffic between servers crosses the spines. With rail wiring, a ring
# would never leave its leaf, and the three designs would all but tie.
topology: {kind: leaf-spine, leaves: 8, spines: 4, wiring: top-of-rack}
fabric: {rate: 400Gbps}

jobs:
  job: {collective: all_reduce, size: 64MiB, env: {NCCL_ALGO: Ring}}

designs:
  infiniband: {fabric.type: infiniband}
  roce: {fabric.type: roce, fabric.routing: ecmp}
  roce-adaptive: {fabric.type: roce, fabric.routing: adaptive}

sweep:
  jobs.job.collective: [all_reduce, alltoall]
  # Where flows collide is chance, so each design runs with several hashes.
  seed: {from: 1, to: 5}

expect:
  - {metric: outcome, equals: completed}
  - {metric: drops, equals: 0}
  # With the load spread evenly, what is left is framing (4,178 B against 4,122) and latency.
  - {metric: busbw_GBps, design: roce-adaptive, relative_to: infiniband, min: 90%}
  # Hashing the rings' 16 flows over 8 uplinks puts 4 or more on one of them, at some leaf, almost
  # surely. Each wants about a fifth of a link, so 4 only queue, and more hold the ring up.
  - {metric: busbw_GBps, design: roce, relative_to: roce-adaptive, max: 100%,
     where: {jobs.job.collective: all_reduce}}
  # An alltoall wants every link in full, so the uplink that is dealt the most flows sets its pace.
  - {metric: busbw_GBps, design: roce, relative_to: roce-adaptive, max: 90%,
     where: {jobs.job.collective: alltoall}}
