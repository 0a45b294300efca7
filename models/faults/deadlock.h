/* Looks for a cycle in the wait-for graph of a fabric in which nothing moves. */
#pragma once

#include "models/switch/switch.h"

/* A paused egress queue. */
typedef struct {
    const Switch *device;
    uint32_t port;
    unsigned priority;
} WaitingLane;

/* Lanes that each wait for the next, and the last for the first; empty if there are none. The
 * caller frees the array. */
GArray *deadlock_find_cycle(const Switch *switches, uint32_t switch_count);
