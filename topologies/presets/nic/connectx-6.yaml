description: NVIDIA ConnectX-6, one 200G port
nic:
  technology: any
  max_rate: 200Gbps  # data sheet
  latency: 400ns     # assumed, for about 1 us from host to host
  buffer: 1MB        # assumed; 0.25 to 1 MB per port are reported
  storm_guard: 8s     # mlx5's default
  pfc:
    response: ieee   # assumed: the longest that IEEE 802.3 allows
fabric:
  rate: 200Gbps
on_ethernet:
  nic:
    recovery: go-back-n  # RoCE has selective repeat from the ConnectX-6 Dx on
