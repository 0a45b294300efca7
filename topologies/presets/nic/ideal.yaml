description: A NIC with no processing or pause-response delay; for closed-form work
nic:
  technology: any
  max_rate: unlimited
  latency: 0
  buffer: 2MB
  pfc:
    response: 0
fabric:
  rate: 400Gbps
