/* Ideal hosts on one switch, on which a training step's parts have closed forms. */
#pragma once

#include "tests/support/study_runs.h"

/* Takes the keys of `training`. */
#define TRAINING_ON_HOSTS(count)                                              \
    IDEAL_HOSTS(count)                                                        \
    "topology: {kind: single-switch}\nfabric: {rate: 100Gbps, delay: 10ns}\n" \
    "jobs: {a: {env: {NCCL_ALGO: Ring, NCCL_PROTO: Simple}, training: {%s}}}\n"

/* A full RoCE packet: 4096 bytes of payload, and 82 of headers, checksums, preamble and gap. */
static inline double wire_us(double payload_bytes)
{
    return payload_bytes * (4096 + 82) / 4096 * 8 / 100e3;
}

/* What all hosts sent together, less the 62 bytes around each full packet. Acknowledgements and
 * clear-to-sends stay in, and add up to 2%. */
static inline double payload_sent(const RunResult *run)
{
    return (double)counter_of(run, "switch0", NULL, "rx_prio3_bytes") * 4096 / (4096 + 62);
}
