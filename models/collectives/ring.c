/* NCCL's Ring: every rank receives from the one before it and sends to the one after it. */
#include "models/collectives/algorithm.h"

static int64_t position_of(const Schedule *schedule, uint32_t channel, Rank rank)
{
    return communicator_links(schedule->communicator, channel, rank)->ring_position;
}

static int64_t steps_per_loop(const Schedule *schedule)
{
    int64_t ranks = schedule->communicator->rank_count;
    Collective collective = schedule->operation.collective;
    if (collective == COLLECTIVE_ALL_REDUCE)
        return 2 * ranks - 1;
    return collective_has_blocks(collective) ? ranks : 1;
}

static Bytes bytes_per_loop(const Schedule *schedule)
{
    bool all_reduce = schedule->operation.collective == COLLECTIVE_ALL_REDUCE;
    return schedule->chunk_bytes * (all_reduce ? schedule->communicator->rank_count : 1);
}

/* Broadcast and reduce use the ring as a chain, which starts at the root or just after it. */
static Step chain_step(const Schedule *schedule, const Strand *strand, Span chunk)
{
    int64_t ranks = schedule->communicator->rank_count;
    bool reduces = schedule->operation.collective == COLLECTIVE_REDUCE;
    int64_t start = position_of(schedule, strand->channel, schedule->operation.root) + reduces;
    int64_t place = (position_of(schedule, strand->channel, strand->rank) - start + ranks) % ranks;
    return (Step){chunk.bytes,
                  chunk.offset,
                  chunk.offset,
                  .reads_input = reduces || place == 0,
                  .receives = place > 0,
                  .stores = !reduces || place == ranks - 1,
                  .sends = place < ranks - 1};
}

static Step ring_chunk(const Schedule *schedule, const Strand *strand, int64_t index)
{
    const Communicator *communicator = schedule->communicator;
    int64_t ranks = communicator->rank_count;
    int64_t steps = steps_per_loop(schedule);
    int64_t turn = index % steps;
    int64_t position = position_of(schedule, strand->channel, strand->rank);
    Span loop = span_piece(channel_span(schedule, strand->channel), bytes_per_loop(schedule),
                           index / steps);
    Step step = {loop.bytes, loop.offset, loop.offset, .receives = turn > 0,
                 .sends = turn < steps - 1};
    switch (schedule->operation.collective) {
    case COLLECTIVE_ALL_REDUCE: {
        Bytes length = round_up(divide_up(loop.bytes, ranks), 16);
        Span chunk = span_piece(loop, length, (position - 1 - turn + 2 * ranks) % ranks);
        step.bytes = chunk.bytes;
        step.input_offset = step.output_offset = chunk.offset;
        step.reads_input = turn < ranks;
        step.stores = turn >= ranks - 1;
        return step;
    }
    case COLLECTIVE_ALL_GATHER:
        step.output_offset +=
            schedule->block_bytes *
            communicator_ring_rank(communicator, strand->channel, position - turn);
        step.reads_input = turn == 0;
        step.stores = true;
        return step;
    case COLLECTIVE_REDUCE_SCATTER:
        step.input_offset +=
            schedule->block_bytes *
            communicator_ring_rank(communicator, strand->channel, position - 1 - turn);
        step.reads_input = true;
        step.stores = turn == ranks - 1;
        return step;
    default:
        return chain_step(schedule, strand, loop);
    }
}

static uint32_t ring_strand_count(const Schedule *schedule, Rank rank, uint32_t channel)
{
    return 1;
}

static void ring_describe(const Schedule *schedule, uint32_t index, Strand *strand)
{
    const Communicator *communicator = schedule->communicator;
    const RankLinks *links = communicator_links(communicator, strand->channel, strand->rank);
    int64_t position = links->ring_position;
    int64_t loops =
        divide_up(channel_span(schedule, strand->channel).bytes, bytes_per_loop(schedule));
    int64_t steps = steps_per_loop(schedule);
    int64_t chunks = loops * MAX(steps - 1, 1);
    strand->step_count = loops * steps;
    if (ring_chunk(schedule, strand, steps - 1).receives)
        strand->sources[strand->source_count++] =
            (Peer){communicator_ring_rank(communicator, strand->channel, position - 1),
                   links->ring_entry_nic, chunks};
    if (ring_chunk(schedule, strand, 0).sends)
        strand->sinks[strand->sink_count++] =
            (Peer){communicator_ring_rank(communicator, strand->channel, position + 1),
                   links->ring_exit_nic, chunks};
}

const AlgorithmOps RING_ALGORITHM = {
    .name = "Ring",
    .operations = 1U << COLLECTIVE_ALL_REDUCE | 1U << COLLECTIVE_ALL_GATHER |
                  1U << COLLECTIVE_REDUCE_SCATTER | 1U << COLLECTIVE_BROADCAST |
                  1U << COLLECTIVE_REDUCE,
    .strand_count = ring_strand_count,
    .describe = ring_describe,
    .chunk = ring_chunk,
};
