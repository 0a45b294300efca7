description: A host that takes 100G of its 400G slows a bystander through PFC, unless DCQCN slows its sender

servers: {preset: host, count: 4}
topology:
  kind: custom
  switches: [leaf0, leaf1]
  links: [[server0, leaf0], [server1, leaf0], [leaf0, leaf1], [server2, leaf1], [server3, leaf1]]
switch: {pfc: {xoff: 2MB}}

faults:
  - {kind: slow-receiver, target: server2, rate: 100Gbps}

jobs:
  checkpoint:
    flows: [{from: server0, to: server2, size: 1GB}]
    background: true
  bystander:
    flows: [{from: server1, to: server3, size: 200MB, start: 2ms}]

designs:
  pfc-only: {nic.congestion_control: none}
  dcqcn: {nic.congestion_control: dcqcn}

expect:
  - {metric: drops, equals: 0}
  # The two flows share the paused trunk evenly, so the bystander too gets 12.5 GB/s: 16 ms.
  - {metric: flows.time_us, job: bystander, design: pfc-only, min: 15ms, max: 17ms}
  # The trunk has 49 - 12.5 = 36.5 GB/s to spare, which would make 5.5 ms.
  - {metric: flows.time_us, job: bystander, design: dcqcn, relative_to: pfc-only, max: 50%}
