description: A neighbour's alltoall slows an all-reduce on an oversubscribed fabric

# Two servers to a leaf, one for each tenant.
servers: {preset: hgx-h100, count: 8}
topology: {kind: leaf-spine, leaves: 4, spines: 2, wiring: top-of-rack, oversubscription: "2:1"}
fabric: {routing: adaptive}
# PFC alone. DCQCN's default steps are slow for 400G, and cost the all-reduce far more: to see it, add
# --set nic.congestion_control=dcqcn.
nic: {congestion_control: none}

jobs:
  tenant: {collective: all_reduce, size: 256MiB, servers: [0, 2, 4, 6], env: {NCCL_ALGO: Ring}}
  neighbour: {collective: alltoall, size: 32MiB, servers: [1, 3, 5, 7], background: true}

designs:
  alone: {jobs.neighbour: null}
  shared: {}
  non-blocking: {topology.oversubscription: 1}

expect:
  - {metric: drops, equals: 0}
  # Eight uplinks carry one server's eight NICs, but not two servers'; sixteen carry both.
  - {metric: busbw_GBps, job: tenant, design: shared, relative_to: alone, max: 85%}
  - {metric: busbw_GBps, job: tenant, design: non-blocking, relative_to: alone, min: 90%}
