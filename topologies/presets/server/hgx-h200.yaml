description: Eight H200 SXM GPUs on NVSwitch, each beside a ConnectX-7 on a PCIe 5 switch
servers:
  gpus: 8
  nics: 8
  cpu: intel
  proxy_latency: 2us          # fitted to the sweeps across servers, of all generations
  proxy_start: 15us           # fitted likewise
  proxy_work: 0.5us           # fitted likewise
  proxy_handover: 16us        # fitted to the H100 and H200 sweeps
  gpu:
    sm: 90
    tflops: 989               # NVIDIA's H200 SXM datasheet: BF16, half the sparse figure
    memory: 141GiB            # likewise
    launch: 5.1us             # fitted to the H100 and H200 sweeps
    step: 1.9us               # likewise
    ll_step: 0.17us           # likewise
    ll128_step: 2.4us         # likewise
    fence: 1.9us              # likewise
    copy_rate: 24GB/s         # likewise
    reduce_rate: 22.8GB/s     # assumed: 95% of copy_rate
    ll_rate: 12GB/s           # fitted to the H100 and H200 sweeps
    ll128_rate: 23GB/s        # likewise
    local_rate: 39GB/s        # likewise
  nvlink:
    rate: 25GB/s
    overhead: 30%             # fitted to the H100 and H200 sweeps
    latency: 0.25us           # assumed
    links: 18
    multicast_overhead: 22%   # fitted to the H100 and H200 sweeps
    multicast_latency: 5us    # likewise
  pcie:
    rate: 63GB/s              # PCIe 5 x16
    overhead: 24/256          # assumed: 24 B of framing per 256 B of payload
    store_overhead: 39%       # fitted to aic-l40s
    latency: 0.2us            # assumed
    switches: 8               # one per GPU, as in NCCL's topology file for Oracle's H100 servers
    sockets: 2
    socket_rate: 22GB/s       # what NCCL plans on between Sapphire Rapids CPUs
    memory_rate: 184GB/s      # assumed: 60% of 8 channels of DDR5-4800
nic:
  preset: connectx-7
