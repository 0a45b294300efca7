#include "models/collectives/schedule.h"

#include "models/collectives/algorithm.h"
#include "models/collectives/hccl_plan.h"

static const AlgorithmOps *const ALGORITHMS[ALGORITHM_COUNT] = {
    [ALGORITHM_TREE] = &TREE_ALGORITHM,
    [ALGORITHM_RING] = &RING_ALGORITHM,
    [ALGORITHM_NVLS] = &NVLS_ALGORITHM,
    [ALGORITHM_NVLS_TREE] = &NVLS_TREE_ALGORITHM,
    [ALGORITHM_COLLNET_DIRECT] = &COLLNET_DIRECT_ALGORITHM,
    [ALGORITHM_COLLNET_CHAIN] = &COLLNET_CHAIN_ALGORITHM,
    [ALGORITHM_POINT_TO_POINT] = &POINT_TO_POINT_ALGORITHM,
    [ALGORITHM_HCCL] = &HCCL_ALGORITHM,
};

const char *algorithm_name(Algorithm algorithm)
{
    return ALGORITHMS[algorithm]->name;
}

bool algorithm_supports(Algorithm algorithm, Collective collective)
{
    return ALGORITHMS[algorithm]->operations >> collective & 1;
}

Schedule schedule_plan(const Communicator *communicator, Operation operation)
{
    g_assert(algorithm_supports(operation.algorithm, operation.collective));
    Bytes blocks = collective_has_blocks(operation.collective) ? communicator->rank_count : 1;
    Schedule self = {.communicator = communicator,
                     .operation = operation,
                     .block_bytes = operation.size / blocks,
                     .slices_per_chunk = 1,
                     .fifo_depth = FIFO_SLOTS};
    self.chunk_bytes = schedule_chunk_of(&self, operation.protocol, 1);
    if (operation.size > 0)
        ALGORITHMS[operation.algorithm]->size(&self);
    return self;
}

bool schedule_reduces_in_network(const Schedule *self)
{
    Algorithm algorithm = self->operation.algorithm;
    return algorithm == ALGORITHM_COLLNET_DIRECT || algorithm == ALGORITHM_COLLNET_CHAIN ||
           (algorithm == ALGORITHM_NVLS && self->communicator->node_count > 1);
}

const char *schedule_label(const Schedule *self)
{
    const Operation *operation = &self->operation;
    return operation->hccl ? operation->hccl->label : algorithm_name(operation->algorithm);
}

static int by_channel_and_phase(const void *first, const void *second)
{
    const Strand *a = first;
    const Strand *b = second;
    return a->channel != b->channel ? (int)a->channel - (int)b->channel
                                    : (int)a->phase - (int)b->phase;
}

const GArray *schedule_strands(const Schedule *self, Rank rank, Arena *arena)
{
    StrandList list = {self, rank, arena, arena_new_array(arena, sizeof(Strand))};
    if (self->channel_count > 0)
        ALGORITHMS[self->operation.algorithm]->list_strands(&list);
    for (guint s = 0; s < list.strands->len; s++) {
        Strand *strand = &g_array_index(list.strands, Strand, s);
        strand->step_count *= self->slices_per_chunk;
        for (uint32_t i = 0; i < strand->source_count; i++)
            strand->sources[i].slices *= self->slices_per_chunk;
        for (uint32_t i = 0; i < strand->sink_count; i++)
            strand->sinks[i].slices *= self->slices_per_chunk;
    }
    g_array_sort(list.strands, by_channel_and_phase);
    return list.strands;
}

Repetition schedule_repetition(const Schedule *self, uint32_t channel, int64_t unit)
{
    const AlgorithmOps *algorithm = ALGORITHMS[self->operation.algorithm];
    if (!algorithm->repetition || schedule_reduces_in_network(self))
        return (Repetition){0};
    return algorithm->repetition(self, channel, unit);
}

Step schedule_step(const Schedule *self, const Strand *strand, int64_t index)
{
    int64_t slices = self->slices_per_chunk;
    Step step = ALGORITHMS[self->operation.algorithm]->chunk(self, strand, index / slices);
    if (slices == 1)
        return step;
    /* Slices are even, in units of 16 elements, but no shorter than 1/32 of a full one. */
    Bytes even = round_up(divide_up(step.bytes, slices), (Bytes)16 * ELEMENT_BYTES);
    Bytes length = MAX(even, self->chunk_bytes / slices / 32);
    Span slice = span_piece((Span){0, step.bytes}, length, index % slices);
    step.bytes = slice.bytes;
    step.read.offset += slice.offset;
    step.write.offset += slice.offset;
    return step;
}
