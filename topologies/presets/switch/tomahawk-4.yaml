description: Broadcom Tomahawk 4, 64 x 400G
switch:
  technology: ethernet
  ports: 64                   # vendor listings
  max_rate: 400Gbps
  latency: 700ns              # assumed; 0.5 to 0.9 us are quoted
  cut_through: false          # assumed
  buffer: 113.66MB            # public switch-buffer notes
  cell: 254B                  # assumed to be Tomahawk 3's, as SONiC's profiles imply
  pfc:
    response: ieee            # assumed: the longest that IEEE 802.3 allows
    headroom_in_buffer: true
  # For 400G ports, by the HPCC simulator's rule of 100 KB and 400 KB per 25 Gb/s.
  ecn: {kmin: 1600KB, kmax: 6400KB, pmax: 20%}
