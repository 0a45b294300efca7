description: Stores and forwards with no lookup or pause-response delay, on any number of ports
switch:
  sharp: true
  technology: any
  ports: unlimited
  max_rate: unlimited
  latency: 0
  cut_through: false
  buffer: 32MB
  cell: 1B
  pfc:
    response: 0
    headroom_in_buffer: false
