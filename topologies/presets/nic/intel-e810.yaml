description: Intel E810, one 100G Ethernet port, for RoCEv2 or iWARP
nic:
  recovery: go-back-n  # assumed: nothing else is documented for RoCE
  vendor: other
  technology: ethernet
  max_rate: 100Gbps     # data sheet
  latency: 1500ns       # assumed, for 3 to 5 us from host to host
  buffer: 1MB           # assumed
  pfc:
    response: ieee      # assumed: the longest that IEEE 802.3 allows
fabric:
  rate: 100Gbps
