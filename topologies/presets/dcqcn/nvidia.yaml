description: The defaults of ConnectX firmware, from NVIDIA's "DCQCN CC Parameters"
nic:
  dcqcn:
    g: 5/1024                 # dce_tcp_g 1019
    alpha_period: 1us         # dce_tcp_rtt
    initial_alpha: 1023/1024  # initial_alpha_value
    cut_period: 4us           # rate_reduce_monitor_period
    cut_gain: 1/2             # rpg_gd 11, with alpha in 10 bits
    min_cut_factor: 50%       # rpg_min_dec_fac
    min_rate: 1Mbps           # rpg_min_rate
    max_rate: line            # rpg_max_rate 0
    first_cnp_rate: line      # rate_to_set_on_first_cnp 0
    clamp_target: after-increase  # clamp_tgt_rate 0, clamp_tgt_rate_after_time_inc 1
    increase_period: 300us    # rpg_time_reset
    increase_bytes: 2097088B  # rpg_byte_reset 32767, assumed to count 64 B units
    recovery_steps: 1         # rpg_threshold
    additive_step: 5Mbps      # rpg_ai_rate
    hyper_step: 50Mbps        # rpg_hai_rate
    release: true             # the limiter is released at rpg_max_rate
    cnp_interval: 4us         # min_time_between_cnps
    defer_cnps: false         # assumed
