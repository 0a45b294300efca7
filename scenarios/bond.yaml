description: One queue pair uses one port of a bond, however many the bond has

servers: {preset: host, count: 2}
# Each port of a NIC is on its own switch, so that no switch chooses the receiving port by its own hash.
topology: {kind: auto, planes: 2}
fabric: {rate: 200Gbps}
nic: {bond: {mode: 802.3ad, hash: queue-pair}}

jobs:
  writes:
    flows: [{from: server0, to: server1, size: 200MB}]

designs:
  one-queue-pair: {}
  two-queue-pairs:
    jobs.writes.flows:
      - {from: server0, to: server1, size: 100MB}
      - {from: server0, to: server1, size: 100MB}

expect:
  # A 200G port carries 25 x 4096 / 4178 = 24.51 GB/s.
  - {metric: algbw_GBps, design: one-queue-pair, min: 24.4, max: 24.51}
  - {metric: algbw_GBps, design: two-queue-pairs, min: 48.8, max: 49.02}
