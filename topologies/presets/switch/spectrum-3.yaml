description: NVIDIA Spectrum-3, 32 x 400G
switch:
  os: cumulus
  technology: ethernet
  ports: 32                   # assumed
  max_rate: 400Gbps
  latency: 500ns              # assumed; 0.4 to 0.6 us are quoted
  cut_through: true           # assumed
  buffer: 60.8MB              # the largest pool in SONiC's profiles
  cell: 144B                  # SONiC
  pfc:
    response: ieee            # assumed: the longest that IEEE 802.3 allows
    headroom_in_buffer: true
  # For 400G ports, by the HPCC simulator's rule of 100 KB and 400 KB per 25 Gb/s.
  ecn: {kmin: 1600KB, kmax: 6400KB, pmax: 20%}
