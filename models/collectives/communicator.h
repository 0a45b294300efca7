/* A group of ranks, with the ring and the tree of each of its channels. */
#pragma once

#include "topologies/server_graph.h"

typedef int32_t Rank;
enum {
    NO_RANK = -1,
    MOST_CHILDREN = 3
};

typedef struct {
    uint32_t server;
    uint32_t gpu;
} RankPlace;

/* One rank's neighbours on one channel, and its NICs for those on other servers. */
typedef struct {
    uint32_t ring_position; /* from rank 0 */
    Rank parent;
    Rank children[MOST_CHILDREN]; /* the next in the server's chain, then the low and high node */
    uint8_t child_count;
    uint8_t ring_entry_nic;
    uint8_t ring_exit_nic;
    uint8_t tree_nic;
} RankLinks;

typedef struct {
    const ServerGraph *server;
    const RankPlace *places;
    uint32_t rank_count;
    uint32_t node_count; /* the servers in use, numbered by their lowest rank */
    uint32_t channel_count;
    uint64_t *gpu_masks; /* by rank: the GPUs that the communicator has on that rank's server */
    Rank *rings;         /* by channel, then position */
    RankLinks *links;    /* by channel, then rank */
} Communicator;

/* Lives in `arena`, and borrows `server` and `places`, in which no GPU appears twice. */
Communicator *communicator_new(Arena *arena, const ServerGraph *server, const RankPlace *places,
                               uint32_t rank_count);

static inline const RankLinks *communicator_links(const Communicator *self, uint32_t channel,
                                                  Rank rank)
{
    return &self->links[(size_t)channel * self->rank_count + (size_t)rank];
}

/* The rank at any position, counted round the ring from rank 0 in either direction. */
static inline Rank communicator_ring_rank(const Communicator *self, uint32_t channel,
                                          int64_t position)
{
    int64_t count = self->rank_count;
    return self->rings[channel * count + (position % count + count) % count];
}

/* The GPU from whose memory `nic` sends for `rank`: its own or, by PXN, a nearer one on NVLink. */
uint32_t communicator_sending_gpu(const Communicator *self, Rank rank, uint32_t nic);
