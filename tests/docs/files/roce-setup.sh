mlnx_qos -i ens1 --trust dscp --pfc 0,0,0,1,0,0,0,0
ip link set dev ens1 mtu 4200
