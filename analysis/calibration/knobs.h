/* The latencies and rates that timings can determine, and which runs each can affect. */
#pragma once

#include "analysis/calibration/parameter.h"

/* What a run exercises. */
typedef enum {
    USES_GPU = 1 << 0,
    USES_NETWORK = 1 << 1,
    USES_PEERS = 1 << 2, /* several GPUs of a server */
    USES_SIMPLE = 1 << 3,
    USES_LL = 1 << 4,
    USES_LL128 = 1 << 5,
    USES_MULTICAST = 1 << 6,
} Uses;

typedef struct {
    Parameter parameter;
    Uses needs;          /* all of these */
    double headroom;     /* a rate may rise to this many times the scenario's */
    const char *telling; /* a measurement that feels only one of this rate and an earlier one */
} Knob;

enum {
    KNOB_COUNT = 20
};

/* Of two that explain the data equally well, the earlier is fitted. */
extern const Knob KNOBS[KNOB_COUNT];

/* Bit n stands for KNOBS[n]. */
typedef uint32_t KnobSet;

#define ALL_KNOBS ((KnobSet)((1U << KNOB_COUNT) - 1))

static inline bool knobs_have(KnobSet set, size_t knob)
{
    return set >> knob & 1;
}

static inline bool knob_is_rate(size_t knob)
{
    return KNOBS[knob].parameter.kind != QUANTITY_TIME;
}

static inline bool knob_is_link_rate(size_t knob)
{
    return KNOBS[knob].parameter.kind == QUANTITY_NUMBER;
}

/* It bounds the large sizes, unlike a rate of the LL protocols. */
static inline bool knob_is_bulk_rate(size_t knob)
{
    return knob_is_rate(knob) && !(KNOBS[knob].needs & (USES_LL | USES_LL128));
}

static inline KnobSet knobs_that(bool (*holds)(size_t knob))
{
    KnobSet set = 0;
    for (size_t k = 0; k < KNOB_COUNT; k++)
        set |= (KnobSet)holds(k) << k;
    return set;
}

/* What to measure to tell two different rates apart. */
const char *knobs_telling_measurement(size_t one, size_t other);

/* From names or dotted keys, separated by commas. */
bool knobs_parse(const char *list, KnobSet *set, GError **error);
