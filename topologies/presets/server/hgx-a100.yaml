description: Eight A100 SXM GPUs on NVSwitch; two GPUs and two ConnectX-6 on each PCIe 4 switch
servers:
  gpus: 8
  nics: 8
  cpu: amd
  proxy_latency: 1.5us  # assumed
  gpu:
    sm: 80
    launch: 7us          # assumed
    step: 0.2us          # with two NVLink latencies, the 0.7 us of an LL hop on H100 (aic-h100)
    fence: 2.7us         # brings a Simple hop to the 3.4 us of NCCL's tuning model
    copy_rate: 15GB/s    # assumed: 16 channels about fill eight 200G NICs
    reduce_rate: 14GB/s  # assumed likewise
    ll_rate: 3.65GB/s    # NCCL's LL ceiling, 87.7 GB/s, over 24 channels
    local_rate: 60GB/s   # assumed
  nvlink:
    rate: 25GB/s
    overhead: 25%    # leaves the 20 GB/s per link that NCCL plans on
    latency: 0.25us  # assumed
    links: 12
  pcie:
    rate: 31.5GB/s        # PCIe 4 x16
    overhead: 24/256      # assumed: 24 B of framing per 256 B of payload
    latency: 0.2us        # assumed
    switches: 4           # as in NCCL's topology file for Azure's NDv4 servers
    sockets: 2
    socket_rate: 16GB/s   # what NCCL plans on between AMD CPUs
    memory_rate: 123GB/s  # assumed: 60% of 8 channels of DDR4-3200
nic:
  preset: connectx-6
