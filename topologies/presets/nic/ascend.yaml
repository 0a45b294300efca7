description: The RoCE port on an Ascend NPU's own chip
nic:
  recovery: go-back-n  # assumed: nothing else is documented for RoCE
  vendor: huawei
  technology: ethernet
  max_rate: 200Gbps  # HCCL's planning figure, 25 GB/s
  latency: 800ns     # assumed
  buffer: 1MB        # assumed
  pfc:
    response: ieee   # assumed: the longest that IEEE 802.3 allows
fabric:
  rate: 200Gbps
