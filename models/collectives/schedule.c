#include "models/collectives/schedule.h"

#include "models/collectives/algorithm.h"

static const AlgorithmOps *const ALGORITHMS[ALGORITHM_COUNT] = {
    [ALGORITHM_TREE] = &TREE_ALGORITHM,
    [ALGORITHM_RING] = &RING_ALGORITHM,
};

/* A channel is not worth using for less, and the buffer is shared out in cells of this traffic. */
#define CHANNEL_TRAFFIC (32 * KIB)

const char *algorithm_name(Algorithm algorithm)
{
    return ALGORITHMS[algorithm]->name;
}

bool algorithm_supports(Algorithm algorithm, Collective collective)
{
    return ALGORITHMS[algorithm]->operations >> collective & 1;
}

static void share_among_channels(Schedule *self)
{
    const Operation *operation = &self->operation;
    int64_t ranks = self->communicator->rank_count;
    bool blocks = collective_has_blocks(operation->collective);
    int64_t traffic_per_byte = operation->collective == COLLECTIVE_ALL_REDUCE ? 2 : 1;
    if (blocks)
        traffic_per_byte = ranks;
    self->block_bytes = blocks ? operation->size / ranks : operation->size;

    int64_t limit = CLAMP(operation->size / CHANNEL_TRAFFIC, 1, self->communicator->channel_count);
    Bytes cell = round_up(divide_up(CHANNEL_TRAFFIC, traffic_per_byte), 16);
    Bytes quota = round_up(MAX(CHANNEL_TRAFFIC, self->block_bytes * traffic_per_byte) / limit, 16);
    self->channel_bytes = divide_up(quota, cell * traffic_per_byte) * cell;
    self->channel_count = (uint32_t)MIN(limit, divide_up(self->block_bytes, self->channel_bytes));
}

Schedule schedule_plan(const Communicator *communicator, Operation operation)
{
    g_assert(algorithm_supports(operation.algorithm, operation.collective));
    Schedule self = {.communicator = communicator, .operation = operation};
    share_among_channels(&self);
    bool rooted =
        operation.collective == COLLECTIVE_BROADCAST || operation.collective == COLLECTIVE_REDUCE;
    bool long_chunks = operation.algorithm == ALGORITHM_RING && !rooted;
    self.chunk_bytes = SIMPLE_FIFO_BYTES / FIFO_SLOTS * (long_chunks ? 4 : 1);
    self.slices_per_chunk = long_chunks ? 2 : 1;
    self.fifo_depth = long_chunks ? FIFO_SLOTS / 2 : FIFO_SLOTS;
    return self;
}

bool schedule_next_strand(const Schedule *self, Rank rank, StrandCursor *cursor, Strand *strand)
{
    const AlgorithmOps *algorithm = ALGORITHMS[self->operation.algorithm];
    while (cursor->channel < self->channel_count &&
           cursor->index == algorithm->strand_count(self, rank, cursor->channel))
        *cursor = (StrandCursor){cursor->channel + 1, 0};
    if (cursor->channel == self->channel_count)
        return false;
    *strand = (Strand){.rank = rank, .channel = cursor->channel};
    algorithm->describe(self, cursor->index++, strand);
    strand->step_count *= self->slices_per_chunk;
    for (uint32_t i = 0; i < strand->source_count; i++)
        strand->sources[i].slices *= self->slices_per_chunk;
    for (uint32_t i = 0; i < strand->sink_count; i++)
        strand->sinks[i].slices *= self->slices_per_chunk;
    return true;
}

Step schedule_step(const Schedule *self, const Strand *strand, int64_t index)
{
    int64_t slices = self->slices_per_chunk;
    Step step = ALGORITHMS[self->operation.algorithm]->chunk(self, strand, index / slices);
    /* Slices are even, in units of 16 elements, but no shorter than 1/32 of a full one. */
    Bytes even = round_up(divide_up(step.bytes, slices), (Bytes)16 * ELEMENT_BYTES);
    Bytes length = MAX(even, self->chunk_bytes / slices / 32);
    Span slice = span_piece((Span){0, step.bytes}, length, index % slices);
    step.bytes = slice.bytes;
    step.input_offset += slice.offset;
    step.output_offset += slice.offset;
    return step;
}
