description: One server of four without GPUDirect RDMA slows the whole job

servers: {preset: hgx-h100, count: 4}

jobs:
  gradients: {collective: all_reduce, size: 512MiB}

designs:
  healthy: {}
  one-server-off: {overrides.server2.gpudirect: off}

expect:
  - {metric: outcome, equals: completed}
  - {metric: drops, equals: 0}
  # On that server, each byte of a rail is written to host memory and read back on its way in, and
  # again on its way out, and every ring and tree passes through it. Operators report losing two
  # thirds or more.
  - {metric: busbw_GBps, design: one-server-off, relative_to: healthy, max: 34%}
