description: Eight B200 SXM GPUs on NVSwitch, each beside a ConnectX-7 on a PCIe 5 switch
servers:
  gpus: 8
  nics: 8
  cpu: intel
  proxy_latency: 1.5us  # assumed
  gpu:
    sm: 100
    launch: 6us          # assumed
    step: 0.2us          # with two NVLink latencies, the 0.7 us of an LL hop on H100 (aic-h100)
    fence: 2.7us         # brings a Simple hop to the 3.4 us of NCCL's tuning model
    copy_rate: 36GB/s    # assumed: 32 channels fill NVLink, and 16 do not
    reduce_rate: 34GB/s  # assumed likewise
    ll_rate: 8.8GB/s     # NCCL's LL ceiling, 282 GB/s, over 32 channels
    local_rate: 140GB/s  # assumed
  nvlink:
    rate: 50GB/s
    overhead: 24.7%          # leaves the 40.1 GB/s per link that NCCL plans on
    latency: 0.25us          # assumed
    links: 18
    multicast_overhead: 35%  # NCCL's NVLS efficiency on Blackwell, 0.74
  pcie:
    rate: 63GB/s          # PCIe 5 x16
    overhead: 24/256      # assumed: 24 B of framing per 256 B of payload
    latency: 0.2us        # assumed
    switches: 8           # assumed: one per GPU
    sockets: 2
    socket_rate: 40GB/s   # what NCCL plans on between Emerald Rapids CPUs
    memory_rate: 215GB/s  # assumed: 60% of 8 channels of DDR5-5600
nic:
  preset: connectx-7
