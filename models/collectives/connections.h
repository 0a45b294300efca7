/* The connections that a schedule uses, with both ends matched up. */
#pragma once

#include "models/collectives/schedule.h"

typedef struct {
    uint32_t channel;
    Rank from;
    Rank to;
    uint32_t index; /* in the list */
    uint8_t from_nic;
    uint8_t to_nic;
} Connection;

typedef struct {
    GPtrArray *list; /* of Connection, in an order that depends only on the schedule */
    GHashTable *set;
} Connections;

/* Lives in `arena`. */
Connections *connections_new(Arena *arena, const Schedule *schedule);

/* It must exist. */
const Connection *connections_find(const Connections *self, uint32_t channel, Rank from, Rank to);
