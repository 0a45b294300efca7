description: NVIDIA Quantum (QM8700), 40 x HDR InfiniBand
switch:
  sharp: true  # NVIDIA's data sheets
  technology: infiniband
  ports: 40               # assumed
  max_rate: HDR
  latency: 130ns          # assumed, as commonly quoted
  cut_through: true       # assumed
