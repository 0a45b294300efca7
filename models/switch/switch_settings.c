#include "models/switch/switch_settings.h"

#define ALPHAS .min = 1.0 / 1024, .max = 1024

static const char *const SERVICE_ORDERS[] = {"fifo", "round-robin", NULL};
static const char *const MARKING_POINTS[] = {"departure", "arrival", NULL};

const char *const SWITCH_WIDE_KEYS[] = {
    "preset", "ports", "buffer", "cell", "pfc.headroom_in_buffer", NULL,
};

static const Setting ECN_ROWS[] = {
    {SETTING(EcnSettings, kmin, SETTING_SIZE, "150KB", "Egress queue up to which none is marked"),
     .max = 64 * GIB},
    {SETTING(EcnSettings, kmax, SETTING_SIZE, "1500KB", "Egress queue above which all are marked"),
     .max = 64 * GIB},
    {SETTING(EcnSettings, pmax, SETTING_NUMBER, "100%", "The chance of a mark at `kmax`"),
     .max = 1},
    {SETTING(EcnSettings, mark_on, SETTING_CHOICE, "departure",
             "When a packet's mark is decided, from the queue's length at that moment"),
     .words = MARKING_POINTS},
    {0},
};
static const SettingTable ECN_SETTINGS = {ECN_ROWS, sizeof(EcnSettings), NULL};

static const Setting PFC_ROWS[] = {
    {SETTING(SwitchPfcSettings, xoff, SETTING_SIZE, "dynamic",
             "What one ingress port and priority may hold before it pauses its peer. `dynamic` is "
             "`alpha` times the free pool"),
     .max = 64 * GIB, .word = "dynamic"},
    {SETTING(SwitchPfcSettings, alpha, SETTING_NUMBER, "1/8", "Of the dynamic threshold"), ALPHAS,
     .when = "xoff=dynamic"},
    {SETTING(SwitchPfcSettings, headroom_in_buffer, SETTING_FLAG, NULL,
             "Whether headroom is taken out of `buffer`, as on real chips, or comes on top"),
     .from_preset = true},
    {0},
};
static const SettingTable SWITCH_PFC_SETTINGS = {PFC_ROWS, sizeof(SwitchPfcSettings),
                                                 &PFC_SETTINGS};

static const Setting SWITCH_ROWS[] = {
    {SETTING(SwitchSettings, preset, SETTING_TEXT, "tomahawk-4", "See `fabricsim presets`")},
    {SETTING(SwitchSettings, ports, SETTING_COUNT, NULL, "The most cables that it takes"), .min = 2,
     .max = 32768, .word = "unlimited", .from_preset = true},
    {SETTING(SwitchSettings, cell, SETTING_SIZE, NULL, "A packet takes up whole cells of buffer"),
     .min = 1, .max = 4096, .from_preset = true},
    {SETTING(SwitchSettings, lossy_alpha, SETTING_NUMBER, "1",
             "A lossy egress queue drops beyond this many times the free pool"),
     ALPHAS},
    {SETTING(SwitchSettings, service_order, SETTING_CHOICE, "fifo",
             "Within one egress priority: in order of arrival, or a packet from each ingress port "
             "in turn"),
     .words = SERVICE_ORDERS},
    {SETTING(SwitchSettings, ecn, SETTING_OPTIONAL_SECTION, NULL,
             "Marks ECN-capable packets of every priority"),
     .table = &ECN_SETTINGS},
    {SETTING(SwitchSettings, pfc, SETTING_SECTION, NULL, "Priority flow control"),
     .table = &SWITCH_PFC_SETTINGS},
    {0},
};
const SettingTable SWITCH_SETTINGS = {SWITCH_ROWS, sizeof(SwitchSettings), &PORT_SETTINGS};
