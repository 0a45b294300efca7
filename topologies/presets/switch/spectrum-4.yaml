description: NVIDIA Spectrum-4, 64 x 800G
switch:
  os: cumulus
  technology: ethernet
  ports: 64                   # vendor listings
  max_rate: 800Gbps
  latency: 650ns              # assumed; 0.5 to 0.8 us are quoted
  cut_through: true           # assumed
  buffer: 158.2MB             # the largest pool in SONiC's profiles
  cell: 192B                  # SONiC
  pfc:
    response: ieee            # assumed: the longest that IEEE 802.3 allows
    headroom_in_buffer: true
  # For 400G ports, by the HPCC simulator's rule of 100 KB and 400 KB per 25 Gb/s.
  ecn: {kmin: 1600KB, kmax: 6400KB, pmax: 20%}
