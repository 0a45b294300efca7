description: One rank and one NIC, with no launch, copy, reduce or PCIe cost; for closed-form work
servers:
  gpus: 1
  nics: 1
