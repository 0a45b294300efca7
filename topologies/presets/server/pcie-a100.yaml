description: Eight A100 PCIe cards with no NVLink; four GPUs and a ConnectX-6 on each PCIe 4 switch
servers:
  gpus: 8
  nics: 2
  cpu: amd
  proxy_latency: 2us          # fitted to the sweeps across servers, of all generations
  proxy_start: 15us           # fitted likewise
  proxy_work: 0.5us           # fitted likewise
  proxy_handover: 11us        # as hgx-a100's
  gpu:
    sm: 80
    tflops: 312               # NVIDIA's A100 datasheet: dense BF16
    memory: 80GiB             # the larger of its two sizes
    launch: 9.6us             # as hgx-a100's
    step: 2.5us               # likewise
    ll_step: 0.3us            # likewise
    ll128_step: 2.2us         # likewise
    fence: 2.8us              # likewise
    copy_rate: 12.5GB/s       # likewise
    reduce_rate: 11.9GB/s     # assumed: 95% of copy_rate
    ll_rate: 6.1GB/s          # as hgx-a100's
    ll128_rate: 10.5GB/s      # likewise
    local_rate: 25GB/s        # likewise
  pcie:
    rate: 31.5GB/s            # PCIe 4 x16
    overhead: 24/256          # assumed: 24 B of framing per 256 B of payload
    store_overhead: 39%       # fitted to aic-l40s
    latency: 0.3us            # fitted to dfccl-a100pcie
    switches: 2               # assumed
    sockets: 2
    socket_rate: 18GB/s       # likewise
    memory_rate: 123GB/s      # assumed: 60% of 8 channels of DDR4-3200
nic:
  preset: connectx-6
