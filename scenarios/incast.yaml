description: Sixteen senders into one 400G port, held back by PFC alone or by DCQCN

servers: {preset: host, count: 17}

jobs:
  writes: {pattern: incast, size: 32MiB}

designs:
  pfc-only: {nic.congestion_control: none}
  dcqcn: {nic.congestion_control: dcqcn}

expect:
  - {metric: drops, equals: 0}
  # The port needs 16 x 8,192 packets x 4,178 B / 50 GB/s = 10,952 us.
  - {metric: time_us, min: 10952}
  - {metric: time_us, design: pfc-only, max: 10970}
  - {metric: pause_frames, design: dcqcn, relative_to: pfc-only, max: 50%}
