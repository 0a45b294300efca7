description: Two modules of eight Ascend 910B, each an HCCS full mesh, joined by PCIe 5
servers:
  gpus: 16
  nics: 16
  library: hccl
  intra_roce: pcie    # HCCL's documentation
  proxy_latency: 1us  # assumed
  gpu:
    launch: 15us           # assumed
    barrier: 5us           # assumed
    local_rate: 585GB/s    # HCCL's planning figure for memory, 650 GB/s x 0.9
  hccs:
    rate: 28GB/s           # unverified: half of the 56 GB/s quoted for both directions
    overhead: 40%          # assumed: leaves 20 GB/s, where HCCL plans on 18.3
    latency: 0.75us        # assumed
    mesh: full
    module: 8
  pcie:
    rate: 63GB/s           # PCIe 5 x16
    overhead: 24/256       # assumed: 24 B of framing per 256 B of payload
    latency: 0.2us         # assumed
    socket_rate: 22GB/s    # assumed
    memory_rate: 113GB/s   # assumed: 60% of 8 channels of DDR4-2933
    integrated_nics: true
    tree:                  # assumed: each switch joins two planes of both modules
      - [[gpu0, gpu1, gpu8, gpu9], [gpu2, gpu3, gpu10, gpu11]]
      - [[gpu4, gpu5, gpu12, gpu13], [gpu6, gpu7, gpu14, gpu15]]
nic:
  preset: ascend
