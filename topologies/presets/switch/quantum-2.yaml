description: NVIDIA Quantum-2 (QM9700), 64 x NDR InfiniBand
switch:
  sharp: true  # NVIDIA's data sheets
  technology: infiniband
  ports: 64               # vendor listings
  max_rate: NDR
  latency: 240ns          # assumed; resellers quote from under 150 to 330 ns
  cut_through: true       # assumed
