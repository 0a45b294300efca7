description: RDMA over TCP inside the NIC, on lossy Ethernet
nic:
  preset: intel-e810
  pfc:
    priorities: []
switch:
  pfc:
    priorities: []
tcp:
  min_timeout: 10ms   # assumed; a NIC's timers are finer than the kernel's
