/* The built-in servers, NICs, switches and DCQCN profiles: scenario fragments, compiled in. */
#pragma once

#include <glib.h>

typedef enum {
    PRESET_FABRIC,
    PRESET_SERVER,
    PRESET_NIC,
    PRESET_SWITCH,
    PRESET_DCQCN,
    PRESET_KIND_COUNT,
} PresetKind;

/* "fabric", "server", "nic", "switch", "dcqcn" */
extern const char *const PRESET_KIND_NAMES[];

/* Sorted. The caller frees them with g_strfreev(). */
char **preset_names(PresetKind kind);

/* The YAML, which lives as long as the program; NULL if there is no such preset. */
const char *preset_text(PresetKind kind, const char *name);
