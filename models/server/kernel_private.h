/* What the executor and its jumps know of a kernel. */
#pragma once

#include "models/server/kernel.h"
#include "sim/base/trace.h"

typedef struct {
    StrandRun *first;
    StrandRun *last;
    StrandRun *upcoming; /* the first of the next phase */
    uint32_t running;
    SimTime phase_ends_at;
    SimTime free_at; /* its threads */
} Channel;

struct StrandRun {
    StrandRun *next; /* on its channel */
    Kernel *kernel;
    Channel *channel;
    Timer timer;
    const Strand *strand;
    const Endpoint *sources;
    const Endpoint *sinks;
    Bytes burst_bytes;
    SimTime step_time;
    int64_t step_index;
    Step step;
    Bytes bytes_left; /* of the step, on the wire */
    SimTime idle_from;
    Milestones *milestones; /* or NULL */
    Track *track;           /* or NULL */
    bool waiting;           /* for a FIFO whose time is not known yet */
};

struct Kernel {
    KernelSpec spec;
    const GpuSettings *gpu;
    Arena *arena;
    Pace copy_pace; /* of wire bytes, like the next four */
    Pace reduce_pace;
    Pace ll_pace;
    Pace ll128_pace;
    Pace local_pace;
    double multicast_framing;
    double store_framing;
    SimTime multicast_latency;
    SimTime proxy_start;
    Timer boundary; /* between iterations */
    Channel *channels;
    int64_t launched;
    uint32_t running_channels;
    SimTime ends_at;
    Milestones *milestones; /* or NULL */
    Track *track;           /* or NULL */
};

/* A literal. */
const char *step_name(const Step *step);
