#include "models/faults/fault_settings.h"

const char *const FAULT_KIND_NAMES[] = {"pause-storm", "slow-receiver", "packet-loss", NULL};
static const char *const LOSS_SCOPES[] = {"all", "data", "unrequested-data", NULL};

static const Setting FAULT_ROWS[] = {
    {SETTING(FaultSettings, kind, SETTING_CHOICE, NULL,
             "In a `pause-storm` a NIC stops draining its receive buffer; a `slow-receiver` drains "
             "it at `rate`; `packet-loss` loses frames on a cable, in both directions"),
     .words = FAULT_KIND_NAMES, .required = true},
    {SETTING(
         FaultSettings, target, SETTING_FREE_FORM, NULL,
         "A NIC or a pattern of NICs. For `packet-loss`: `[a, b]` is every cable between two "
         "devices, `[a, b, n]` the n-th from 0, and a name or pattern all cables of the device"),
     .required = true},
    {SETTING(FaultSettings, at, SETTING_TIME, "0", "When it begins"), .max = LONGEST_SETTING_TIME},
    {SETTING(FaultSettings, duration, SETTING_TIME, "forever", "How long it lasts"), .min = 1,
     .max = LONGEST_SETTING_TIME, .word = "forever"},
    {SETTING(FaultSettings, rate, SETTING_LINK_RATE, NULL, "Of payload into the host"), .min = 1e6,
     .max = 1e13, .when = "kind=slow-receiver", .required = true},
    {SETTING(FaultSettings, probability, SETTING_NUMBER, NULL, "That a frame is lost"), .max = 1,
     .when = "kind=packet-loss", .required = true},
    {SETTING(FaultSettings, packets, SETTING_CHOICE, "all",
             "Which can be lost. `unrequested-data` spares the packet that a NAK asks for, as the "
             "textbook analysis of go-back-N does"),
     .words = LOSS_SCOPES, .when = "kind=packet-loss"},
    {0},
};
const SettingTable FAULT_SETTINGS = {FAULT_ROWS, sizeof(FaultSettings), NULL};
