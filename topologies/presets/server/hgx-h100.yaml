description: Eight H100 SXM GPUs on NVSwitch, each beside a ConnectX-7 on a PCIe 5 switch
servers:
  gpus: 8
  nics: 8
  cpu: intel
  proxy_latency: 1.5us  # assumed
  gpu:
    sm: 90
    launch: 5us            # fitted to the smallest sizes of aic-h100
    step: 0.2us            # with two NVLink latencies, the 0.7 us of an LL hop on H100 (aic-h100)
    fence: 2.7us           # brings a Simple hop to the 3.4 us of NCCL's tuning model
    copy_rate: 21.8GB/s    # fitted to 16-channel all-gather (xxrjun-h100, gcp-a3ultra)
    reduce_rate: 20.6GB/s  # fitted to 16-channel all-reduce (xxrjun-h100)
    ll_rate: 5.9GB/s       # NCCL's LL ceiling, 141 GB/s, over 24 channels
    local_rate: 100GB/s    # assumed
  nvlink:
    rate: 25GB/s
    overhead: 21.4%          # leaves the 20.6 GB/s per link that NCCL plans on
    latency: 0.25us          # assumed
    links: 18
    multicast_overhead: 26%  # fitted to 4 GiB on one server (xxrjun-h100) and on two (xe9680-h100)
  pcie:
    rate: 63GB/s          # PCIe 5 x16
    overhead: 24/256      # assumed: 24 B of framing per 256 B of payload
    latency: 0.2us        # assumed
    switches: 8           # one per GPU, as in NCCL's topology file for Oracle's H100 servers
    sockets: 2
    socket_rate: 22GB/s   # what NCCL plans on between Sapphire Rapids CPUs
    memory_rate: 184GB/s  # assumed: 60% of 8 channels of DDR5-4800
nic:
  preset: connectx-7
