/* Follows every path that packets for one group of destinations may take. */
#pragma once

#include "scenarios/check/traffic.h"

typedef struct {
    const Survey *survey;
    const Routes *routes;
    uint32_t group;
    GArray *switches; /* DeviceId: those reached */
    GArray *loop;     /* DeviceId: the switches of a routing loop among them, or empty */
    GArray *trail;
    uint8_t *states; /* by device */
} Walk;

/* Lives in `arena`. */
Walk *walk_new(Arena *arena, const Survey *survey, const Routes *routes);

/* Forgets what was reached. */
void walk_begin(Walk *self, uint32_t group);
void walk_from(Walk *self, DeviceId device);

/* Walks the streams from `*next` on that share a group, and moves past them. False if none is left.
 */
bool walk_streams(Walk *self, const GArray *streams, guint *next);

/* Walks from every switch that has NICs. */
void walk_from_all(Walk *self, uint32_t group);

/* By group, whether it is some NIC's address rather than a flow's path. The caller frees it. */
bool *groups_of_nics(const Routes *routes);

typedef struct {
    const uint16_t *ports;
    uint32_t count;
} Exits;

static inline Exits exits_of_choice(const SwitchRoutes *table, uint32_t choice)
{
    NextHops hops = g_array_index(table->hops, NextHops, choice);
    return hops.count ? (Exits){&g_array_index(table->ports, uint16_t, hops.first), hops.count}
                      : (Exits){0};
}

static inline Exits exits_of(const Routes *routes, DeviceId at, uint32_t group)
{
    const SwitchRoutes *table = routes_at(routes, at);
    return exits_of_choice(table, table->choices[group]);
}
