description: The kernel's TCP on lossy Ethernet
nic:
  traffic_class: 0   # a socket's default
  pfc:
    priorities: []
switch:
  pfc:
    priorities: []
