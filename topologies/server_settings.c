#include "topologies/server_settings.h"

#define DATA_RATES .min = 8e6, .max = 8e14
#define LATENCIES .max = SECOND

static const Setting GPU_ROWS[] = {
    {SETTING(GpuSettings, launch, SETTING_TIME, "0", "From the call to the kernel's first step"),
     LATENCIES},
    {SETTING(GpuSettings, step, SETTING_TIME, "0",
             "What a channel spends on each slice to synchronise its threads"),
     LATENCIES},
    {SETTING(GpuSettings, fence, SETTING_TIME, "0",
             "The memory fence after a slice with data is sent by the Simple protocol"),
     LATENCIES},
    {SETTING(GpuSettings, copy_rate, SETTING_DATA_RATE, "unlimited", "At which one channel copies"),
     DATA_RATES, .word = "unlimited"},
    {SETTING(GpuSettings, reduce_rate, SETTING_DATA_RATE, "unlimited",
             "At which one channel reduces"),
     DATA_RATES, .word = "unlimited"},
    {0},
};
static const SettingTable GPU_SETTINGS = {GPU_ROWS, sizeof(GpuSettings), NULL};

static const Setting BUS_ROWS[] = {
    {SETTING(BusSettings, rate, SETTING_DATA_RATE, NULL, "Of one device, in each direction"),
     DATA_RATES, .required = true},
    {SETTING(BusSettings, overhead, SETTING_NUMBER, "0", "Framing, as a share of the payload"),
     .max = 10},
    {SETTING(BusSettings, latency, SETTING_TIME, "0", "Of each link on the way, one way"),
     LATENCIES},
    {0},
};
static const SettingTable BUS_SETTINGS = {BUS_ROWS, sizeof(BusSettings), NULL};

static const Setting PCIE_ROWS[] = {
    {SETTING(PcieSettings, switches, SETTING_COUNT, "1",
             "PCIe switches, over which the GPUs and NICs are spread in order"),
     .min = 1, .max = MOST_GPUS_PER_SERVER},
    {SETTING(PcieSettings, sockets, SETTING_COUNT, "1",
             "CPUs, over which the switches are spread in order"),
     .min = 1, .max = 8},
    {SETTING(PcieSettings, socket_rate, SETTING_DATA_RATE, "22GB/s", "Between two CPUs"),
     DATA_RATES},
    {0},
};
static const SettingTable PCIE_SETTINGS = {PCIE_ROWS, sizeof(PcieSettings), &BUS_SETTINGS};

static const Setting SERVER_ROWS[] = {
    {SETTING(ServerSettings, preset, SETTING_TEXT, "hgx-h100", "See `fabricsim presets`")},
    {SETTING(ServerSettings, count, SETTING_COUNT, NULL, "Servers in the cluster"), .min = 1,
     .max = MOST_GPUS, .required = true},
    {SETTING(ServerSettings, gpus, SETTING_COUNT, NULL, "Per server"), .min = 1,
     .max = MOST_GPUS_PER_SERVER, .from_preset = true},
    {SETTING(ServerSettings, nics, SETTING_COUNT, NULL, "Per server"), .min = 1,
     .max = MOST_NICS_PER_SERVER, .from_preset = true},
    {SETTING(ServerSettings, gpu, SETTING_SECTION, NULL, "The costs of a collective's kernel"),
     .table = &GPU_SETTINGS},
    {SETTING(ServerSettings, proxy_latency, SETTING_TIME, "0",
             "For the CPU's proxy thread to notice a slice or a completion and act on it"),
     LATENCIES},
    {SETTING(ServerSettings, nvlink, SETTING_OPTIONAL_SECTION, "off",
             "From each GPU to an NVSwitch; with `off`, GPUs talk over PCIe"),
     .table = &BUS_SETTINGS},
    {SETTING(ServerSettings, pcie, SETTING_OPTIONAL_SECTION, "off",
             "Joins GPUs, NICs and CPUs; with `off`, data moves between them at no cost"),
     .table = &PCIE_SETTINGS},
    {0},
};
const SettingTable SERVER_SETTINGS = {SERVER_ROWS, sizeof(ServerSettings), NULL};
