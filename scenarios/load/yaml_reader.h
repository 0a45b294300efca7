/* Turns YAML text into a Value tree. Scalars stay text: their type comes from their key. */
#pragma once

#include "scenarios/load/value.h"

/* Nodes get `origin` with their own line and column, unless its line is 0. An empty text gives a
 * null. Returns NULL on failure. */
const Value *yaml_read(Arena *arena, const char *text, size_t length, Origin origin,
                       GError **error);
