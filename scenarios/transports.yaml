description: The same all-reduce over InfiniBand, RoCE, iWARP and the kernel's TCP, all at 100G

servers: {preset: hgx-a100, count: 4, nics: 4}
fabric: {rate: 100Gbps}

jobs:
  gradients: {collective: all_reduce, size: [4KiB, 64MiB], env: {NCCL_ALGO: Ring}}

designs:
  infiniband: {fabric.type: infiniband}
  roce: {fabric.type: roce}
  iwarp: {fabric.type: iwarp}
  tcp: {fabric.type: tcp}

expect:
  - {metric: outcome, equals: completed}
  # Small sizes show the latency of each stack: the kernel's is about ten times a NIC's.
  - {metric: time_us, design: roce, relative_to: infiniband, min: 100%, where: {jobs.gradients.size: 4KiB}}
  - {metric: time_us, design: iwarp, relative_to: roce, min: 100%, where: {jobs.gradients.size: 4KiB}}
  - {metric: time_us, design: tcp, relative_to: roce, min: 150%, where: {jobs.gradients.size: 4KiB}}
  # At large sizes the two RDMA fabrics differ by their framing, 1.4%.
  - {metric: busbw_GBps, design: roce, relative_to: infiniband, min: 97%, max: 100%,
     where: {jobs.gradients.size: 64MiB}}
