description: DCQCN as published for 40G by Zhu et al., SIGCOMM 2015
nic:
  dcqcn:
    g: 1/256
    alpha_period: 55us
    initial_alpha: 1
    cut_period: per-cnp
    cut_gain: 1/2
    min_cut_factor: 50%
    min_rate: 1Mbps           # assumed; the paper gives no floor
    max_rate: line
    first_cnp_rate: line
    clamp_target: always
    increase_period: 55us
    increase_bytes: 10MB
    recovery_steps: 5
    additive_step: 40Mbps
    hyper_step: 200Mbps       # the paper gives none; from its authors' ns-3 model
    release: false
    cnp_interval: 50us
    defer_cnps: true
