#include "models/collectives/node_plan.h"

static uint32_t nearest_to_nic(const ServerGraph *server, const uint8_t *gpus, uint32_t count,
                               uint32_t nic)
{
    uint32_t nearest = 0;
    for (uint32_t i = 1; i < count; i++)
        if (server_nic_distance(server, gpus[i], nic) <
            server_nic_distance(server, gpus[nearest], nic))
            nearest = i;
    return nearest;
}

/* The NICs that are as near to one of the GPUs as any NIC is. */
static uint32_t list_rails(const ServerGraph *server, const uint8_t *gpus, uint32_t count,
                           uint8_t *rails)
{
    uint32_t rail_count = 0;
    PathClass best = PATH_SYS;
    for (uint32_t nic = 0; nic < server->nic_count; nic++) {
        uint32_t gpu = gpus[nearest_to_nic(server, gpus, count, nic)];
        PathClass distance = server_nic_distance(server, gpu, nic);
        if (distance < best)
            rail_count = 0;
        best = MIN(best, distance);
        if (distance == best)
            rails[rail_count++] = (uint8_t)nic;
    }
    return rail_count;
}

void node_plan_init(NodePlan *self, const ServerGraph *server, uint64_t gpu_mask)
{
    uint8_t gpus[MOST_GPUS_PER_SERVER] = {0};
    uint32_t count = 0;
    for (uint32_t gpu = 0; gpu < server->gpu_count; gpu++)
        if (gpu_mask >> gpu & 1)
            gpus[count++] = (uint8_t)gpu;
    uint8_t rails[MOST_NICS_PER_SERVER] = {0};
    uint32_t rail_count = list_rails(server, gpus, count, rails);
    g_assert(count > 0 && rail_count > 0);

    uint32_t channels = MAX(server->gpu_count, server->nic_count);
    *self = (NodePlan){.gpu_count = count,
                       .channel_count = MIN(channels, MOST_PLANNED_CHANNELS),
                       .balanced_trees = count > 1};
    for (uint32_t channel = 0; channel < self->channel_count; channel++) {
        uint8_t nic = rails[channel % rail_count];
        uint32_t first = nearest_to_nic(server, gpus, count, nic);
        ChannelPlan *ring = &self->rings[channel];
        ChannelPlan *tree = &self->trees[channel];
        *ring = *tree = (ChannelPlan){.entry_nic = nic, .exit_nic = nic};
        for (uint32_t i = 0; i < count; i++) {
            ring->gpus[i] = gpus[(first + count - i) % count];
            tree->gpus[i] = gpus[(first + i) % count];
        }
        if (server_nic_distance(server, tree->gpus[1], nic) >
            server_nic_distance(server, tree->gpus[0], nic))
            self->balanced_trees = false;
    }
}
