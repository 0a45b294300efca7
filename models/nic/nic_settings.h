/* The `nic` section of a scenario. */
#pragma once

#include "models/nic/bond_settings.h"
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
    bool gpudirect;
    BondSettings bond;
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

/* Whether a queue pair's service level, rather than its DSCP, can give its priority. */
static inline bool nic_follows_service_level(const NicSettings *self)
{
    return self->port.trust == TRUST_PCP && self->vlan != SETTING_WORD;
}
