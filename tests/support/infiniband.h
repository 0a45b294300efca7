/* What the tests of InfiniBand add to a rig. */
#pragma once

#include "tests/support/rig.h"
#include "tests/support/test.h"

#define INFINIBAND "fabric.type=infiniband;"

enum {
    IB_FULL_WIRE = FULL_PAYLOAD + 26,
    IB_FULL_WIRE_PS = IB_FULL_WIRE * PS_PER_BYTE,
};

static inline double flow_gbps(const RunResult *run, guint flow)
{
    return (double)flow_of(run, flow)->delivered_bytes * 8 / run->simulated_us / 1e3;
}

static inline const char *finding_message(const RunResult *run, const char *kind)
{
    const Finding *finding = finding_of(run, kind);
    return finding ? finding->message : NULL;
}
