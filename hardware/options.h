/* The options of `replay`. docs/replay.md describes each. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *devices; /* borrowed; NULL for all */
    int gid_index;
    int warmup;
    int iterations; /* 0 for each job's own */
    int timeout_s;
    bool times_reduction;
    bool traces;
} ReplayOptions;
