/* Makes one scenario fragment of several configuration files. */
#pragma once

#include "scenarios/import/config_file.h"

typedef struct {
    const char *yaml;
    GArray *conflicts;   /* const char * */
    GArray *assumptions; /* const char *; those that belong to no one file */
} ConfigFragment;

/* `imports` holds Import, each with a `config`; of two that disagree, the later wins. `pattern` is
 * the devices that they describe, or NULL for all. The arena owns the fragment's parts. */
bool config_merge(Arena *arena, const GPtrArray *imports, const char *pattern,
                  ConfigFragment *fragment, GError **error);
