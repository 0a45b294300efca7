/* HCCL's hierarchy: level 0 inside a module, level 1 between modules and servers, and level 2
 * between supernodes; and the algorithm that it chooses for each. */
#pragma once

#include "models/collectives/schedule.h"

enum {
    HCCL_LEVELS = 3
};

typedef enum {
    HCCL_AUTOMATIC,
    HCCL_RING,
    HCCL_HALVING_DOUBLING,
    HCCL_NHR,
    HCCL_PIPELINE, /* a ring, overlapped with the other levels */
    HCCL_MESH,
} HcclAlgorithm;

struct HcclPlan {
    int32_t sizes[HCCL_LEVELS];
    HcclAlgorithm algorithms[HCCL_LEVELS];
    Rank *ranks;        /* by position, in which level 0 changes fastest */
    int32_t *positions; /* by rank */
    Bytes buffer_bytes; /* a larger operation takes several passes */
    const char *label;  /* such as "Mesh+NHR" */
};

/* `wanted` is by level. Lives in `arena`. */
const HcclPlan *hccl_plan_new(Arena *arena, const Communicator *communicator,
                              const Operation *operation, const HcclAlgorithm wanted[HCCL_LEVELS],
                              Bytes buffer_bytes);

/* Whether a job on one server of several modules uses the same places in each. */
bool hccl_planes_match(const Communicator *communicator);
