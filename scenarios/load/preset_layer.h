/* Lays the presets that a scenario names underneath what it says itself. */
#pragma once

#include "scenarios/load/value.h"
#include "topologies/presets.h"

/* The fragment of that name, or NULL with an error that suggests another. */
const Value *preset_read(Arena *arena, PresetKind kind, const Value *name, GError **error);

/* For a whole scenario, with the default preset wherever it names none. NULL on failure. */
const Value *presets_underlay(Arena *arena, const Value *scenario, GError **error);

/* For an override of `section`, "nic" or "switch": only the presets that it names itself. */
const Value *presets_underlay_override(Arena *arena, const char *section, const Value *override,
                                       GError **error);
