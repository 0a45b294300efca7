description: NVIDIA Quantum-X800 (Q3400), 144 x XDR InfiniBand
switch:
  sharp: true  # NVIDIA's data sheets
  technology: infiniband
  ports: 144              # assumed
  max_rate: XDR
  latency: 240ns          # assumed to be Quantum-2's
  cut_through: true       # assumed
