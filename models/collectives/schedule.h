/* One schedule for every executor: what each rank sends, receives, reduces and stores, in order.
 *
 * A rank runs several strands at once. A strand is a group of GPU threads that walks its own list
 * of steps; it waits only for its sources' data and for room in its sinks' FIFOs. Steps are
 * computed on demand, since a ring of 16,384 ranks has billions of them. */
#pragma once

#include "models/collectives/communicator.h"
#include "models/collectives/operation.h"

/* Slots in the FIFO of each connection, and the bytes of them all for the Simple protocol. */
enum {
    FIFO_SLOTS = 8
};
#define SIMPLE_FIFO_BYTES (4 * MIB)

typedef struct {
    Collective collective;
    Algorithm algorithm;
    Protocol protocol;
    Bytes size; /* as collective_round_size() gives it */
    Rank root;
} Operation;

typedef struct {
    const Communicator *communicator; /* borrowed */
    Operation operation;
    uint32_t channel_count; /* those in use */
    Bytes block_bytes;      /* what the channels share out: the buffer, or one rank's block */
    Bytes channel_bytes;    /* of each channel but the last, which takes the rest */
    Bytes chunk_bytes;
    uint32_t slices_per_chunk;
    uint32_t fifo_depth; /* in slices */
} Schedule;

/* The far end of a connection. Both ends know it by its two ranks and the strand's channel. */
typedef struct {
    Rank rank;
    uint8_t nic;    /* this rank's NIC, if the peer is on another server */
    int64_t slices; /* that cross the connection in one operation */
} Peer;

typedef struct {
    Rank rank;
    uint32_t channel;
    uint32_t role; /* the algorithm's own note of what the strand does */
    uint32_t source_count;
    uint32_t sink_count;
    Peer sources[MOST_CHILDREN];
    Peer sinks[MOST_CHILDREN];
    int64_t step_count;
} Strand;

/* Sums one slice from the input buffer and the sources, and gives it to the output and the sinks.
 */
typedef struct {
    Bytes bytes; /* an empty slice is still sent */
    Bytes input_offset;
    Bytes output_offset;
    bool reads_input;
    bool receives; /* from every source */
    bool stores;
    bool sends; /* to every sink */
} Step;

const char *algorithm_name(Algorithm algorithm);
bool algorithm_supports(Algorithm algorithm, Collective collective);

/* The algorithm must support the collective. */
Schedule schedule_plan(const Communicator *communicator, Operation operation);

typedef struct {
    uint32_t channel;
    uint32_t index;
} StrandCursor;

/* Lists a rank's strands, from a cursor of zeros. Returns false when there are no more. */
bool schedule_next_strand(const Schedule *self, Rank rank, StrandCursor *cursor, Strand *strand);

Step schedule_step(const Schedule *self, const Strand *strand, int64_t index);

/* Whether the step adds numbers, rather than only copying them. */
static inline bool step_reduces(const Step *step, const Strand *strand)
{
    return step->reads_input + (step->receives ? strand->source_count : 0) > 1;
}
