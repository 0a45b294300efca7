description: One flow from the first guest to the second

servers: {preset: host, count: 2}
fabric: {path_mtu: 2048}
jobs:
  job:
    flows:
      - {from: server0, to: server1, size: 2MiB, dscp: 30}
