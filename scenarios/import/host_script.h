/* What the readers of a host's commands share. */
#pragma once

#include "scenarios/import/config_qos.h"
#include "scenarios/import/shell_script.h"

/* What commands change piece by piece. A line is 0 until something is set. */
typedef struct {
    uint8_t dscp_map[CONFIG_DSCPS];
    uint32_t dscp_line;
    unsigned pfc;
    uint32_t pfc_line;
    QueuePlan queues;
    uint32_t queue_line;
    unsigned dcqcn_off; /* a bit for each priority */
    uint32_t dcqcn_line;
    const char *parent; /* of a VLAN interface */
    const char *master; /* the bond that it is in */
    const char *bond_mode;
    const char *bond_hash;
    uint32_t bond_line;
} HostPortState;

typedef struct {
    ConfigFile *file;
    const ShellCommand *command; /* being read */
    ConfigPort doubtful;         /* takes the effects of commands that may not run */
    uint32_t used_line;          /* of the last command that was dealt with */
} HostScript;

/* Its `state` is a HostPortState. */
ConfigPort *host_port(HostScript *self, const char *name);

void host_set_traffic_class(HostScript *self, const char *device, int64_t traffic_class,
                            ConfigStrength strength);

/* These list the command being read as unused, and return true: it is dealt with. */
bool host_skip(HostScript *self, const char *reason);
bool host_reject(HostScript *self, const char *reason);

/* Each of these returns false for a command that means nothing to a scenario. */
bool host_read_mlnx_qos(HostScript *self);
bool host_read_mlxconfig(HostScript *self);
bool host_read_echo(HostScript *self);

#define NEEDS_SHELL "only a shell can work out its values; write them out"
#define NO_UDP_ECN \
    "Linux has no udp_ecn; DCQCN is set in /sys/class/net/INTERFACE/ecn/, and is on by default"
