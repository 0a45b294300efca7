/* Routes after cables have failed. */
#pragma once

#include "topologies/routes.h"

/* Either end of a cable. */
typedef struct {
    DeviceId device;
    uint32_t port;
} FailedCable;

/* The routes once they have converged around the cables, with the same addresses and groups.
 *
 * With `detours` they are the shortest paths over what is left; without, those of the intact paths
 * that are left. Where there is none, next_hops_unreachable() holds. A written route stays while
 * one of its cables does, and a flow's path while all its hops do. A NIC's cable changes no shared
 * route, and `islands` stays that of the intact fabric.
 *
 * Lives in `arena`, is read-only, and borrows from `intact`: a switch whose table is unchanged has
 * the same `choices` pointer. */
Routes *routes_after_failures(const Routes *intact, Arena *arena, const FailedCable *cables,
                              size_t count, bool detours);
