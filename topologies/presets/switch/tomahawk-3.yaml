description: Broadcom Tomahawk 3, 32 x 400G
switch:
  technology: ethernet
  ports: 32                   # vendor listings
  max_rate: 400Gbps
  latency: 650ns              # assumed; 0.5 to 0.8 us are quoted
  cut_through: false          # assumed
  buffer: 66.4MB              # the largest pool in SONiC's profiles
  cell: 254B                  # as SONiC's profiles imply
  pfc:
    response: ieee            # assumed: the longest that IEEE 802.3 allows
    headroom_in_buffer: true
  # For 400G ports, by the HPCC simulator's rule of 100 KB and 400 KB per 25 Gb/s.
  ecn: {kmin: 1600KB, kmax: 6400KB, pmax: 20%}
