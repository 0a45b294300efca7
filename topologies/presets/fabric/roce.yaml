description: RoCEv2 on lossless Ethernet
