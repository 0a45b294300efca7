description: What NCCL's channel count and buffer size do to bandwidth and to GPU memory

servers: {preset: hgx-h100, count: 4}

jobs:
  gradients:
    collective: all_reduce
    size: 512MiB
    env: {NCCL_ALGO: Ring, NCCL_PROTO: Simple}

designs:
  default: {}
  4-channels: {jobs.gradients.env.NCCL_MAX_NCHANNELS: 4}
  8-channels: {jobs.gradients.env.NCCL_MAX_NCHANNELS: 8}
  32-channels: {jobs.gradients.env.NCCL_MIN_NCHANNELS: 32}
  256KiB-buffer: {jobs.gradients.env.NCCL_BUFFSIZE: 262144}
  64MiB-buffer: {jobs.gradients.env.NCCL_BUFFSIZE: 67108864}

expect:
  # A channel is one thread block with its own rate, so a quarter of them carry about a quarter.
  - {metric: busbw_GBps, design: 4-channels, relative_to: default, min: 24%, max: 30%}
  # More channels help only until the eight 400G rails are full.
  - {metric: busbw_GBps, design: 32-channels, relative_to: default, min: 100%}
  - {metric: busbw_GBps, max: 392.2}
  # Slices of 64 KiB take as long to fence as to copy.
  - {metric: busbw_GBps, design: 256KiB-buffer, relative_to: default, max: 70%}
  # A larger buffer buys little, and every connection pays for it: 72.5 MB in place of 9.6.
  - {metric: busbw_GBps, design: 64MiB-buffer, relative_to: default, max: 105%}
  - {metric: buffer_bytes, design: 64MiB-buffer, relative_to: default, min: 7.5, max: 7.6}
