description: Eight V100 SXM2 GPUs in an NVLink cube mesh; two GPUs and a ConnectX-5 on each PCIe 3 switch
servers:
  gpus: 8
  nics: 4
  cpu: intel
  proxy_latency: 1.5us  # assumed
  gpu:
    sm: 70
    launch: 8us  # assumed
    step: 0.2us  # with two NVLink latencies, the 0.7 us of an LL hop on H100 (aic-h100)
    fence: 2.7us  # brings a Simple hop to the 3.4 us of NCCL's tuning model
    copy_rate: 12.5GB/s    # fitted to the plateau of dfccl-v100, on 12 channels
    reduce_rate: 11.2GB/s  # fitted likewise
    ll_rate: 3.25GB/s  # NCCL's LL ceiling, 39 GB/s, over 12 channels
    local_rate: 40GB/s     # assumed
  nvlink:
    rate: 25GB/s
    overhead: 10%  # assumed; dfccl-v100 measured 22.4 GB/s per link
    latency: 0.5us  # assumed
    mesh: [[0, 1], [0, 2], [0, 3, 2], [0, 4, 2], [1, 2, 2], [1, 3], [1, 5, 2], [2, 3, 2],
           [2, 6], [3, 7], [4, 5], [4, 6], [4, 7, 2], [5, 6, 2], [5, 7], [6, 7, 2]]
  pcie:
    rate: 15.75GB/s  # PCIe 3 x16
    overhead: 24/256     # assumed: 24 B of framing per 256 B of payload
    latency: 0.2us  # assumed
    switches: 4
    sockets: 2
    socket_rate: 6GB/s   # what NCCL plans on between Broadwell CPUs
    memory_rate: 41GB/s  # assumed: 60% of 4 channels of DDR4-2133
nic:
  preset: connectx-5
