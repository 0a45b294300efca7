description: Three 400G GPU servers on one H3C S9825-64D, as they should be and with each common mistake

servers: {preset: hgx-h100, count: 3}
topology: {kind: single-switch}
fabric: {type: roce, rate: 400Gbps}
nic:
  mtu: 9000
  trust: dscp
  traffic_class: 106  # DSCP 26, ECN-capable
  dscp_to_priority: {26: 3, 48: 7}
  pfc: {priorities: [3]}
  dcqcn: {cnp_dscp: 48}
  ets: {3: 90%, 0: 10%, 7: strict}
  global_pause: off
  eee: off
switch:
  preset: h3c-s9825-64d
  mtu: 9000
  trust: dscp
  dscp_to_priority: {26: 3, 48: 7}
  pfc: {priorities: [3]}
  ets: {3: 90%, 0: 10%, 7: strict}
  global_pause: off
  eee: off

# Most mistakes do no harm in a calm fabric, so one host stalls while it is sent a checkpoint.
faults:
  - {kind: pause-storm, target: server0.nic0, duration: 5ms}
until: 50ms

jobs:
  checkpoint:
    flows: [{from: server1.nic0, to: server0.nic0, size: 32MB}]
  # These congest the port of the NIC that the checkpoint has had paused.
  gather:
    start: 500us
    flows:
      - {from: server0.nic1, to: server1.nic0, size: 64MB}
      - {from: server0.nic2, to: server1.nic0, size: 64MB}
      - {from: server2.nic1, to: server1.nic0, size: 64MB}
      - {from: server2.nic2, to: server1.nic0, size: 64MB}
  # It shares only its first cable with them.
  bystander:
    flows: [{from: server2.nic1, to: server0.nic3, size: 64MB, start: 2ms}]
  # In the best-effort class.
  heartbeat:
    flows: [{from: server1.nic0, to: server2.nic0, size: 64, dscp: 0, start: 1ms}]
  gradients: {collective: all_reduce, size: 16MiB, ranks: [7, 15, 23]}

designs:
  as-designed: {}
  no-traffic-class: {nic.traffic_class: application}
  pfc-on-another-priority: {switch.pfc.priorities: [4]}
  switch-maps-dscp-26-elsewhere: {switch.dscp_to_priority: {26: 1, 48: 7}}
  switch-trusts-pcp: {switch.trust: pcp}
  host-trusts-pcp: {nic.trust: pcp}
  willing-host: {nic.dcbx: willing}
  pfc-off-on-hosts: {nic.pfc.priorities: []}
  # No mistake: the next design is held against it. Best-effort packets for the stalled host are lost.
  with-logs:
    jobs.logs: {flows: [{from: server1.nic0, to: server0.nic0, size: 32MB, dscp: 0}]}
  pfc-on-every-priority:
    jobs.logs: {flows: [{from: server1.nic0, to: server0.nic0, size: 32MB, dscp: 0}]}
    nic.pfc.priorities: [0, 1, 2, 3, 4, 5, 6, 7]
    switch.pfc.priorities: [0, 1, 2, 3, 4, 5, 6, 7]
  global-pause-on-hosts: {nic.global_pause: on}
  global-pause-everywhere: {nic.global_pause: on, switch.global_pause: on}
  switch-mtu-1500: {switch.mtu: 1500}
  cnps-in-the-data-class: {nic.dcqcn.cnp_dscp: 26}
  too-little-headroom: {nic.pfc.headroom: 20KB}
  ecn-above-xoff: {switch.ecn: {kmin: 60MB, kmax: 80MB}}
  eee-on: {nic.eee: on, switch.eee: on}

expect:
  - {metric: outcome, design: as-designed, equals: completed}
  - {metric: drops, design: as-designed, equals: 0}
  - {metric: flows.time_us, job: heartbeat, design: as-designed, max: 10us}
  # Nothing holds the checkpoint back, so all but the NIC's 2 MB of it is lost: 7,324 packets.
  - {metric: drops, design: no-traffic-class, min: 7000}
  - {metric: drops, design: pfc-on-another-priority, min: 7000}
  - {metric: drops, design: switch-maps-dscp-26-elsewhere, min: 7000}
  - {metric: drops, design: switch-trusts-pcp, min: 7000}
  - {metric: drops, design: host-trusts-pcp, min: 7000}
  - {metric: drops, design: willing-host, min: 7000}
  - {metric: drops, design: pfc-off-on-hosts, min: 7000}
  - {metric: drops, design: global-pause-on-hosts, min: 7000}
  - {metric: drops, design: too-little-headroom, min: 1}
  # No full packet gets through.
  - {metric: flows.delivered_bytes, job: gather, design: switch-mtu-1500, equals: 0}
  # The heartbeat waits out the last 4 ms of another host's stall.
  - {metric: flows.time_us, job: heartbeat, design: global-pause-everywhere, min: 4ms}
  - {metric: flows.time_us, job: heartbeat, design: with-logs, max: 10us}
  - {metric: flows.time_us, job: heartbeat, design: pfc-on-every-priority, min: 4ms}
  # DCQCN does not slow the gather, so PFC must, and pauses the bystander with it.
  - {metric: flows.time_us, job: bystander, design: cnps-in-the-data-class, relative_to: as-designed, min: 150%}
  - {metric: ecn_marks, design: ecn-above-xoff, equals: 0}
  - {metric: flows.time_us, job: bystander, design: ecn-above-xoff, relative_to: as-designed, min: 150%}
  # Up to four transmitters take 340 ns each to wake, in a round trip of under 5 us.
  - {metric: flows.time_us, job: heartbeat, design: eee-on, relative_to: as-designed, min: 110%}
