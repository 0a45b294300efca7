description: Eight Ascend 910B in an HCCS full mesh, each with its own 200G port
servers:
  gpus: 8
  nics: 8
  library: hccl
  intra_roce: nothing  # HCCL's documentation
  proxy_latency: 1us   # assumed
  gpu:
    launch: 15us           # assumed
    barrier: 5us           # assumed
    local_rate: 585GB/s    # HCCL's planning figure for memory, 650 GB/s x 0.9
  hccs:
    rate: 28GB/s           # unverified: half of the 56 GB/s quoted for both directions
    overhead: 40%          # assumed: leaves 20 GB/s, where HCCL plans on 18.3
    latency: 0.75us        # assumed
    mesh: full
  pcie:
    rate: 31.5GB/s         # PCIe 4 x16
    overhead: 24/256       # assumed: 24 B of framing per 256 B of payload
    latency: 0.2us         # assumed
    switches: 0            # assumed
    sockets: 2
    socket_rate: 22GB/s    # assumed
    memory_rate: 113GB/s   # assumed: 60% of 8 channels of DDR4-2933
    integrated_nics: true
nic:
  preset: ascend
