/* Loads an all-reduce on hgx-h100 servers that follows a log or a dump written inside a test. */
#pragma once

#include "tests/support/test.h"

/* A line per channel, "ring 0 1; parents -1 0; nics 0>1:2>2 1>0:3>3", and then the findings; or the
 * message with which it is refused. `keys` are more of the job's. The caller frees it. */
char *replay_summary(unsigned servers, const char *keys, const char *graph);

#define CHECK_REPLAY(servers, keys, graph, part)                          \
    do {                                                                  \
        g_autofree char *summary_ = replay_summary(servers, keys, graph); \
        CHECK_CONTAINS(summary_, part);                                   \
    } while (0)
