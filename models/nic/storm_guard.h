/* mlx5's stall prevention: a NIC that has paused its switch for too long, while its host took
 * nothing, stops pausing and drops instead. It pauses again once the host takes a packet. */
#pragma once

#include "models/port/port.h"

typedef struct StormGuard {
    FlowControlOps ops;
    const FlowControlOps *inner;
    SimTime timeout;
    SimTime stalled_since;
    Timer timer; /* it is not moved as the host takes packets */
    int64_t warnings;
    int64_t errors; /* times that it fired */
    SimTime first_fired_at;
} StormGuard;

/* For a NIC's port. The guard is then `port->pfc->storm_guard`. */
void storm_guard_attach(Port *port, SimTime timeout);
