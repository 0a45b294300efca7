/* The slots of one connection, between a writer and a reader in the same server.
 *
 * Each side announces ahead of time when the other will see a slot filled or freed, so the latency
 * between them costs no event. Slices are numbered from 0 for the connection's whole life. */
#pragma once

#include "models/collectives/schedule.h"
#include "sim/engine/partition.h"

typedef struct {
    int64_t filled;
    int64_t freed;
    uint32_t depth; /* a power of two */
    SimTime visible_at[FIFO_SLOTS];
    Bytes bytes[FIFO_SLOTS];
    /* Told at once of each announcement. They may set timers, but must not act. */
    EventTarget reader;
    EventTarget writer;
} Fifo;

static inline size_t fifo_slot(const Fifo *self, int64_t slice)
{
    return (size_t)slice & (self->depth - 1);
}

/* TIME_NEVER if that is not known yet. */
static inline SimTime fifo_readable_at(const Fifo *self, int64_t slice)
{
    return slice < self->filled ? self->visible_at[fifo_slot(self, slice)] : TIME_NEVER;
}

static inline SimTime fifo_writable_at(const Fifo *self, int64_t slice)
{
    return slice < self->freed + self->depth ? self->visible_at[fifo_slot(self, slice)]
                                             : TIME_NEVER;
}

static inline void fifo_fill(Fifo *self, Bytes bytes, SimTime visible_at, SimTime now)
{
    size_t slot = fifo_slot(self, self->filled++);
    self->visible_at[slot] = visible_at;
    self->bytes[slot] = bytes;
    if (self->reader.handler)
        self->reader.handler(self->reader.owner, now);
}

static inline void fifo_free(Fifo *self, SimTime visible_at, SimTime now)
{
    self->visible_at[fifo_slot(self, self->freed++)] = visible_at;
    if (self->writer.handler)
        self->writer.handler(self->writer.owner, now);
}
