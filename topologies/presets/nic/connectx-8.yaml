description: NVIDIA ConnectX-8, one of its two 400G Ethernet ports
nic:
  max_rate: 400Gbps  # data sheet
  latency: 400ns     # assumed, for 1 to 2 us from host to host
  buffer: 2MB        # assumed; 1 to 4 MB per port are reported
  pfc:
    response: ieee   # assumed: the longest that IEEE 802.3 allows
fabric:
  rate: 400Gbps
