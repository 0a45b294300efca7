/* The `nic` section of a scenario. */
#pragma once

#include "models/nic/dcqcn_settings.h"
#include "models/port/port_settings.h"

typedef enum {
    CONGESTION_DCQCN,
    CONGESTION_NONE,
} CongestionControl;

typedef enum {
    RECOVERY_GO_BACK_N
} Recovery;

typedef struct {
    PortSettings port;
    const char *preset;
    int64_t vlan;
    int64_t traffic_class;
    PfcSettings pfc;
    CongestionControl congestion_control;
    DcqcnSettings dcqcn;
    Recovery recovery;
    int64_t timeout;
    int64_t retry_count;
    int64_t ack_every;
} NicSettings;

extern const SettingTable NIC_SETTINGS;

/* The largest path MTU that the interface's MTU allows. */
Bytes nic_largest_path_mtu(const NicSettings *self);
