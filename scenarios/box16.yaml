description: The two modules of an Atlas 200T A2 Box16, joined by PCIe or by RoCE

servers: {preset: atlas-200t-a2-box16, count: 1}

jobs:
  gradients: {collective: all_reduce, size: [32MiB, 512MiB]}

designs:
  pcie: {jobs.gradients.env: {HCCL_INTRA_PCIE_ENABLE: 1, HCCL_INTRA_ROCE_ENABLE: 0}}
  roce: {jobs.gradients.env: {HCCL_INTRA_PCIE_ENABLE: 0, HCCL_INTRA_ROCE_ENABLE: 1}}

# HCCL would choose the pipeline here, which hides most of the exchange between the modules behind
# the mesh inside them.
sweep:
  jobs.gradients.env.HCCL_ALGO: ["level0:NA;level1:ring", "level0:NA;level1:pipeline"]

expect:
  - {metric: outcome, equals: completed}
  - {metric: data_packet_hops, design: pcie, equals: 0}
  # Each of 16 NPUs sends an eighth of the buffer across the switch: 2 hops of 16,384 packets.
  - {metric: data_packet_hops, design: roce, min: 524288, where: {jobs.gradients.size: 512MiB}}
  # A 200G port carries 24.5 GB/s and PCIe 5 carries 57.6, and a NIC adds latency.
  - {metric: time_us, design: roce, relative_to: pcie, min: 99%}
  - {metric: time_us, design: roce, relative_to: pcie, min: 105%,
     where: {jobs.gradients.env.HCCL_ALGO: "level0:NA;level1:ring"}}
