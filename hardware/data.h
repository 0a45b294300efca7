/* The numbers that a replay moves, and what each collective must make of them. Sums wrap, so they
 * are exact in any order. */
#pragma once

#include "models/collectives/schedule.h"

typedef uint32_t Element;

Bytes data_buffer_bytes(const Schedule *schedule, Buffer buffer);

/* `owner` is a rank, or any number that tells one flow from another. */
Element data_input(Rank owner, int64_t element);

/* A rank's right output. */
typedef struct {
    const Schedule *schedule;
    Rank rank;
    int64_t element_count;
    Element factor; /* the sum over all ranks is factor x noise + term */
    Element term;
} Answer;

Answer answer_for(const Schedule *schedule, Rank rank);
Element answer_at(const Answer *self, int64_t element);
