/* The seam between the schedule and an algorithm. Algorithms think in chunks; the schedule cuts
 * each into slices. */
#pragma once

#include "models/collectives/schedule.h"

/* The part of the block that one channel carries. */
typedef struct {
    Bytes offset;
    Bytes bytes;
} Span;

typedef struct {
    const char *name;    /* as NCCL_ALGO spells it */
    unsigned operations; /* bit n: it can run Collective n */
    uint32_t (*strand_count)(const Schedule *schedule, Rank rank, uint32_t channel);
    /* Given the rank and channel, fills in the rest, counting in chunks. */
    void (*describe)(const Schedule *schedule, uint32_t index, Strand *strand);
    Step (*chunk)(const Schedule *schedule, const Strand *strand, int64_t index);
} AlgorithmOps;

extern const AlgorithmOps RING_ALGORITHM;
extern const AlgorithmOps TREE_ALGORITHM;

static inline Span channel_span(const Schedule *schedule, uint32_t channel)
{
    Bytes offset = channel * schedule->channel_bytes;
    bool last = channel + 1 == schedule->channel_count;
    return (Span){offset, last ? schedule->block_bytes - offset : schedule->channel_bytes};
}

/* Piece `index` of `span`, cut every `length` bytes. Empty past the end. */
static inline Span span_piece(Span span, Bytes length, int64_t index)
{
    Bytes start = MIN(index * length, span.bytes);
    return (Span){span.offset + start, MIN(length, span.bytes - start)};
}
