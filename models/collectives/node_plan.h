/* How the channels run through one server: where each enters, its order of GPUs, where it leaves.
 *
 * NCCL knows nothing of the switches. Each server plans alone, and the plans are stitched together
 * in order, so the placement of ranks decides which flows cross the spines. */
#pragma once

#include "topologies/server_graph.h"

enum {
    MOST_PLANNED_CHANNELS = 32
};

typedef struct {
    uint8_t entry_nic;
    uint8_t exit_nic;
    uint8_t gpus[MOST_GPUS_PER_SERVER];
} ChannelPlan;

typedef struct {
    uint32_t gpu_count;
    uint32_t channel_count; /* before they are doubled for the second tree */
    ChannelPlan rings[MOST_PLANNED_CHANNELS];
    ChannelPlan trees[MOST_PLANNED_CHANNELS];
    bool balanced_trees; /* the low child node attaches to the second GPU, not the first */
} NodePlan;

/* For the GPUs whose bits are set in `gpu_mask`. */
void node_plan_init(NodePlan *self, const ServerGraph *server, uint64_t gpu_mask);
