/* One run of perftest, gathered from its text or its JSON. */
#pragma once

#include "analysis/measurements/reader.h"

typedef struct {
    Series *series;
    bool is_bidirectional;
    bool uses_gpu;
} PerftestRun;

/* "RDMA_Write Bidirectional BW Test" */
void perftest_read_title(PerftestRun *self, const char *title);

/* The values of "Transport type" and "Link type", in this order. */
void perftest_read_transport(PerftestRun *self, const char *transport);
void perftest_read_link(PerftestRun *self, const char *link);

bool perftest_settle(const PerftestRun *self, const Reading *reading, GError **error);
