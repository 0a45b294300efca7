network:
  version: 2
  ethernets:
    ens1: {mtu: 4200}
