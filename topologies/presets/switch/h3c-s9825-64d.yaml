description: H3C S9825-64D, 64 x 400G
switch:
  technology: ethernet
  ports: 64                   # assumed
  max_rate: 400Gbps
  latency: 1000ns             # assumed
  cut_through: false          # assumed
  buffer: 113.66MB            # assumed to be Tomahawk 4's
  cell: 254B                  # likewise
  pfc:
    response: ieee            # assumed: the longest that IEEE 802.3 allows
    headroom_in_buffer: true
  # For 400G ports, by the HPCC simulator's rule of 100 KB and 400 KB per 25 Gb/s.
  ecn: {kmin: 1600KB, kmax: 6400KB, pmax: 20%}
