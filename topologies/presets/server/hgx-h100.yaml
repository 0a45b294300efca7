description: Eight H100 SXM GPUs on NVSwitch, each beside a ConnectX-7 on a PCIe 5 switch
servers:
  gpus: 8
  nics: 8
  gpu:
    launch: 5us            # assumed; two GPUs all-reduce 512 B in 6 us (NVIDIA AIConfigurator)
    step: 0.6us            # assumed; step, fence and two NVLink latencies add up to the 3.4 us
    fence: 1.8us           #   that NCCL's tuning model gives a Simple ring hop
    copy_rate: 21.7GB/s    # fitted to 16-channel all-gather on 10 x 8 H100 (xxrjun)
    reduce_rate: 20.5GB/s  # fitted to 16-channel all-reduce on 10 x 8 H100 (xxrjun)
  proxy_latency: 2us       # assumed
  nvlink:
    rate: 450GB/s          # NVLink 4: 18 links of 25 GB/s
    overhead: 21.4%        # leaves the 20.6 GB/s per link that NCCL plans on
    latency: 0.5us         # assumed
  pcie:
    rate: 63GB/s           # PCIe 5 x16
    overhead: 24/256       # assumed: 24 B of framing per 256 B of payload
    latency: 0.2us         # assumed
    switches: 8            # one per GPU, as in NCCL's topology file for Oracle's H100 servers
    sockets: 2
    socket_rate: 22GB/s    # what NCCL plans on between Sapphire Rapids CPUs
nic:
  preset: connectx-7
