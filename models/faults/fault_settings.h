/* An entry of a scenario's `faults`. */
#pragma once

#include "models/port/port_settings.h"

typedef enum {
    FAULT_PAUSE_STORM,
    FAULT_SLOW_RECEIVER,
    FAULT_PACKET_LOSS,
} FaultKind;

typedef struct {
    SettingSource source;
    FaultKind kind;
    const Value *target;
    SimTime at;
    SimTime duration;
    BitsPerSecond rate;
    double probability;
    LossScope packets;
} FaultSettings;

extern const char *const FAULT_KIND_NAMES[];
extern const SettingTable FAULT_SETTINGS;
