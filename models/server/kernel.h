/* The simulator's executor of a schedule: one rank's collective kernel on its GPU.
 *
 * It holds no algorithm. Each strand takes its steps from the schedule, waits for its FIFOs, and
 * moves the slice at the slower of its channel's rate and its share of the links to its sinks. */
#pragma once

#include "models/server/bus.h"
#include "models/server/fifo.h"
#include "models/server/proxy.h"

/* A strand's end of a connection. */
typedef struct {
    Fifo *fifo;
    BusRoute route;      /* from the writer to the FIFO's memory; freed slots take as long back */
    ReceiveProxy *proxy; /* of a source on another server */
} Endpoint;

typedef struct Kernel Kernel;

/* Everything pointed to is borrowed. */
typedef struct {
    Partition *partition;
    const GpuSettings *gpu;
    const Schedule *schedule;
    int64_t iterations;
    SimTime start;
    EventTarget on_finished;
} KernelSpec;

/* Lives in `arena`. */
Kernel *kernel_new(Arena *arena, const KernelSpec *spec);

/* Copies the strand, and one endpoint for each of its sources and sinks. */
void kernel_add_strand(Kernel *self, const Strand *strand, const Endpoint *sources,
                       const Endpoint *sinks);

/* From 0 to 1. */
double kernel_progress(const Kernel *self);
