description: NVIDIA ConnectX-8, one 400G port; on InfiniBand it also runs at XDR
nic:
  technology: any
  max_rate: 800Gbps  # data sheet
  latency: 400ns     # assumed, for 1 to 2 us from host to host
  buffer: 2MB        # assumed; 1 to 4 MB per port are reported
  storm_guard: 8s     # mlx5's default
  pfc:
    response: ieee   # assumed: the longest that IEEE 802.3 allows
fabric:
  rate: 400Gbps
on_ethernet:
  nic:
    max_rate: 400Gbps  # data sheet: two ports of 400G
