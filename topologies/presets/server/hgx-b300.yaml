description: Eight B300 SXM GPUs on NVSwitch, each with a ConnectX-8 on PCIe 6, as two 400G ports
servers:
  gpus: 8
  nics: 16
  cpu: intel
  proxy_latency: 2us          # fitted to the sweeps across servers, of all generations
  proxy_start: 15us           # fitted likewise
  proxy_work: 0.5us           # fitted likewise
  proxy_handover: 16us        # fitted to the B200 and B300 sweeps
  gpu:
    sm: 103
    tflops: 2250              # NVIDIA's HGX B300 figures: 36 PFLOPS of sparse BF16 for eight
    memory: 288GB             # NVIDIA's figure for Blackwell Ultra
    launch: 7.8us             # fitted to the B200 and B300 sweeps
    step: 2.2us               # likewise
    ll_step: 0.7us            # likewise
    ll128_step: 2.7us         # likewise
    fence: 1.9us              # likewise
    copy_rate: 27GB/s         # likewise
    reduce_rate: 25.7GB/s     # assumed: 95% of copy_rate
    ll_rate: 12GB/s           # fitted to the B200 and B300 sweeps
    ll128_rate: 22GB/s        # likewise
    local_rate: 45GB/s        # likewise
  nvlink:
    rate: 50GB/s
    overhead: 31%             # fitted to the B200 and B300 sweeps
    latency: 0.25us           # assumed
    links: 18
    multicast_overhead: 31%   # fitted to the B200 and B300 sweeps
    multicast_latency: 6.7us  # likewise
  pcie:
    rate: 121GB/s             # PCIe 6 x16
    overhead: 24/256          # assumed: 24 B of framing per 256 B of payload
    store_overhead: 39%       # fitted to aic-l40s
    latency: 0.2us            # assumed
    switches: 8               # one in each ConnectX-8
    sockets: 2
    socket_rate: 40GB/s       # what NCCL plans on between Emerald Rapids CPUs
    memory_rate: 215GB/s      # assumed: 60% of 8 channels of DDR5-5600
nic:
  preset: connectx-8
