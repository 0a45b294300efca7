#include "models/collectives/connections.h"

#include "sim/base/random.h"

static guint hash_ends(const void *data)
{
    const Connection *connection = data;
    uint64_t ranks = (uint64_t)connection->from << 32 | (uint32_t)connection->to;
    return (guint)random_mix(random_mix(ranks) + connection->channel);
}

static gboolean same_ends(const void *first, const void *second)
{
    const Connection *a = first;
    const Connection *b = second;
    return a->channel == b->channel && a->from == b->from && a->to == b->to;
}

static Connection *find_or_add(Connections *self, Arena *arena, Connection ends)
{
    Connection *connection = g_hash_table_lookup(self->set, &ends);
    if (!connection) {
        connection = arena_array(arena, Connection, 1);
        *connection = ends;
        connection->index = self->list->len;
        g_ptr_array_add(self->list, connection);
        g_hash_table_add(self->set, connection);
    }
    return connection;
}

Connections *connections_new(Arena *arena, const Schedule *schedule)
{
    Connections *self = arena_array(arena, Connections, 1);
    self->list = arena_adopt(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    self->set = arena_adopt(arena, g_hash_table_new(hash_ends, same_ends),
                            (GDestroyNotify)g_hash_table_unref);
    for (Rank rank = 0; rank < (Rank)schedule->communicator->rank_count; rank++) {
        Strand strand;
        for (StrandCursor at = {0}; schedule_next_strand(schedule, rank, &at, &strand);) {
            for (const Peer *peer = strand.sinks; peer < strand.sinks + strand.sink_count; peer++)
                find_or_add(self, arena, (Connection){strand.channel, rank, peer->rank})->from_nic =
                    peer->nic;
            for (const Peer *peer = strand.sources; peer < strand.sources + strand.source_count;
                 peer++)
                find_or_add(self, arena, (Connection){strand.channel, peer->rank, rank})->to_nic =
                    peer->nic;
        }
    }
    return self;
}

const Connection *connections_find(const Connections *self, uint32_t channel, Rank from, Rank to)
{
    const Connection *connection = g_hash_table_lookup(self->set, &(Connection){channel, from, to});
    g_assert(connection);
    return connection;
}
