description: Atlas 800T A3, with 16 Ascend 910C dies on HCCS switched across the supernode
servers:
  gpus: 16
  nics: 16
  library: hccl
  supernode: 48                   # assumed: 384 packages
  intra_roce: datadist-transfers  # HCCL's documentation
  proxy_latency: 1us              # assumed
  gpu:
    launch: 15us           # assumed
    barrier: 5us           # assumed
    local_rate: 585GB/s    # HCCL's planning figure for memory, 650 GB/s x 0.9
  hccs:
    rate: 28GB/s           # unverified: half of the 56 GB/s quoted for both directions
    overhead: 40%          # assumed: leaves 20 GB/s, where HCCL plans on 18.3
    latency: 0.75us        # assumed
    links: 7               # unverified: 784 GB/s per package, in both directions
    mesh:                  # SIO in each package, as 10 links for HCCL's 204 GB/s
      [[0, 1, 10], [2, 3, 10], [4, 5, 10], [6, 7, 10],
       [8, 9, 10], [10, 11, 10], [12, 13, 10], [14, 15, 10]]
  pcie:
    rate: 63GB/s           # PCIe 5 x16
    overhead: 24/256       # assumed: 24 B of framing per 256 B of payload
    latency: 0.2us         # assumed
    switches: 0            # assumed
    sockets: 2
    socket_rate: 22GB/s    # assumed
    memory_rate: 113GB/s   # assumed: 60% of 8 channels of DDR4-2933
    integrated_nics: true
nic:
  preset: ascend
