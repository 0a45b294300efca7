/* NCCL's Tree all-reduce: chunks are summed on the way up and copied on the way down. Separate
 * strands run the two directions at once, and the root turns each chunk round. */
#include "models/collectives/algorithm.h"

typedef enum {
    TREE_UPWARD = 1,
    TREE_DOWNWARD = 2,
} TreeDirections;

static uint32_t tree_strand_count(const Schedule *schedule, Rank rank, uint32_t channel)
{
    return communicator_links(schedule->communicator, channel, rank)->parent == NO_RANK ? 1 : 2;
}

static void tree_describe(const Schedule *schedule, uint32_t index, Strand *strand)
{
    const RankLinks *links =
        communicator_links(schedule->communicator, strand->channel, strand->rank);
    int64_t chunks =
        divide_up(channel_span(schedule, strand->channel).bytes, schedule->chunk_bytes);
    strand->step_count = chunks;
    strand->role = index == 0 ? TREE_UPWARD : TREE_DOWNWARD;
    Peer parent = {links->parent, links->tree_nic, chunks};
    if (links->parent == NO_RANK)
        strand->role = TREE_UPWARD | TREE_DOWNWARD;
    else if (strand->role == TREE_UPWARD)
        strand->sinks[strand->sink_count++] = parent;
    else
        strand->sources[strand->source_count++] = parent;

    for (uint32_t i = 0; i < links->child_count; i++) {
        Peer child = {links->children[i], links->tree_nic, chunks};
        if (strand->role & TREE_UPWARD)
            strand->sources[strand->source_count++] = child;
        if (strand->role & TREE_DOWNWARD)
            strand->sinks[strand->sink_count++] = child;
    }
}

static Step tree_chunk(const Schedule *schedule, const Strand *strand, int64_t index)
{
    Span chunk = span_piece(channel_span(schedule, strand->channel), schedule->chunk_bytes, index);
    return (Step){chunk.bytes,
                  chunk.offset,
                  chunk.offset,
                  .reads_input = strand->role & TREE_UPWARD,
                  .receives = strand->source_count > 0,
                  .stores = strand->role & TREE_DOWNWARD,
                  .sends = strand->sink_count > 0};
}

const AlgorithmOps TREE_ALGORITHM = {
    .name = "Tree",
    .operations = 1U << COLLECTIVE_ALL_REDUCE,
    .strand_count = tree_strand_count,
    .describe = tree_describe,
    .chunk = tree_chunk,
};
