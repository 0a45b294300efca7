description: Routes that all turn the same way round a ring of InfiniBand switches form a credit loop

servers: {preset: host, count: 12}
fabric: {type: infiniband, routing: static}
# With a lifetime, the switches would break the loop by dropping a packet about once a second.
switch: {hoq_lifetime: off}
topology:
  kind: custom
  switches: [a, b, c]
  links: [[a, b], [b, c], [c, a],
          [server0, a], [server1, a], [server2, a], [server3, a],
          [server4, b], [server5, b], [server6, b], [server7, b],
          [server8, c], [server9, c], [server10, c], [server11, c]]
  routes:
    - {at: a, to: server10, via: b}
    - {at: a, to: server11, via: b}
    - {at: b, to: server2, via: c}
    - {at: b, to: server3, via: c}
    - {at: c, to: server6, via: a}
    - {at: c, to: server7, via: a}

jobs:
  writes:
    flows:
      - {from: server0, to: server10, size: 20MB}
      - {from: server1, to: server11, size: 20MB}
      - {from: server4, to: server2, size: 20MB}
      - {from: server5, to: server3, size: 20MB}
      - {from: server8, to: server6, size: 20MB}
      - {from: server9, to: server7, size: 20MB}

designs:
  clockwise: {}
  # No route then passes through a switch on its way between two others.
  shortest-paths: {topology.routes: null}

expect:
  - {metric: outcome, design: clockwise, equals: deadlock}
  - {metric: outcome, design: shortest-paths, equals: completed}
  - {metric: drops, max: 0}
