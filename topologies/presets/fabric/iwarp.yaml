description: RDMA over TCP inside the NIC
