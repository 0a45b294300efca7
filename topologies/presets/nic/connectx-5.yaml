description: NVIDIA ConnectX-5, one 100G port
nic:
  technology: any
  max_rate: 100Gbps  # data sheet
  latency: 400ns     # assumed, for about 1 us from host to host
  buffer: 512KiB     # assumed; 0.25 to 1 MB per port are reported
  storm_guard: 8s     # mlx5's default
  pfc:
    response: ieee   # assumed: the longest that IEEE 802.3 allows
fabric:
  rate: 100Gbps
on_ethernet:
  nic:
    recovery: go-back-n  # RoCE has selective repeat from the ConnectX-6 Dx on
