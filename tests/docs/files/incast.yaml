servers: {preset: host, count: 4}
jobs:
  incast: {pattern: incast, size: 500KB}
designs:
  dcqcn: {nic.congestion_control: dcqcn}
