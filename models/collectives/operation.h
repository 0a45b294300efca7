/* The collective operations, and how nccl-tests counts their sizes and bandwidths. */
#pragma once

#include <stdbool.h>

#include "sim/base/units.h"

typedef enum {
    COLLECTIVE_ALL_REDUCE,
    COLLECTIVE_ALL_GATHER,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_BROADCAST,
    COLLECTIVE_REDUCE,
    COLLECTIVE_COUNT,
} Collective;

typedef enum {
    ALGORITHM_TREE,
    ALGORITHM_RING,
    ALGORITHM_COUNT,
} Algorithm;

typedef enum {
    PROTOCOL_LL,
    PROTOCOL_LL128,
    PROTOCOL_SIMPLE,
    PROTOCOL_COUNT,
} Protocol;

/* Each ends with NULL. */
extern const char *const COLLECTIVE_NAMES[];
extern const char *const PROTOCOL_NAMES[];

/* Buffers hold floats. */
enum {
    ELEMENT_BYTES = 4
};

/* Whether the buffer is cut into one block per rank. */
bool collective_has_blocks(Collective collective);

/* Whole elements, and for a buffer of blocks a multiple of 16 bytes per rank. May be zero. */
Bytes collective_round_size(Collective collective, Bytes size, uint32_t ranks);

/* Bus bandwidth over algorithm bandwidth. */
double collective_bus_factor(Collective collective, uint32_t ranks);
