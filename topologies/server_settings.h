/* The `servers` section of a scenario. */
#pragma once

#include "sim/base/setting.h"
#include "sim/base/units.h"

enum {
    MOST_GPUS_PER_SERVER = 64,
    MOST_NICS_PER_SERVER = 64,
    MOST_GPUS = 131072
};

/* What running a collective costs a GPU. A rate of SETTING_WORD is unlimited. */
typedef struct {
    SimTime launch;
    SimTime step;
    SimTime fence;
    BitsPerSecond copy_rate;
    BitsPerSecond reduce_rate;
} GpuSettings;

/* One kind of link inside a server. */
typedef struct {
    bool enabled;
    BitsPerSecond rate;
    double overhead;
    SimTime latency;
} BusSettings;

typedef struct {
    BusSettings link;
    int64_t switches;
    int64_t sockets;
    BitsPerSecond socket_rate;
} PcieSettings;

typedef struct {
    const char *preset;
    int64_t count;
    int64_t gpus;
    int64_t nics;
    GpuSettings gpu;
    SimTime proxy_latency;
    BusSettings nvlink;
    PcieSettings pcie;
} ServerSettings;

extern const SettingTable SERVER_SETTINGS;
