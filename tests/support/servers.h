/* Looks at the server that a scenario describes, or that is imported from another tool's text. */
#pragma once

#include "tests/support/simulate.h"
#include "tests/support/test.h"

#define ANY_JOB "jobs: {a: {flows: [{from: server0.nic0, to: server1.nic0, size: 4KiB}]}}\n"

typedef struct {
    Study *study;
    Scenario *scenario;
    const ServerGraph *graph;
    const ServerSettings *settings;
    char *assumptions; /* a line each, if it was imported */
} TestServer;

/* `keys` are those of `servers`, in flow style. Both end the program if the text is refused. */
TestServer *server_written(const char *keys);
TestServer *server_imported(const char *text);
void test_server_free(TestServer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestServer, test_server_free)

/* The message with which a file called `topo` is refused, or NULL. The caller frees it. */
char *import_refusal(const char *text);

/* From one part to each GPU, then "|", then each NIC: "X NV2 NVB | PIX". NVn is NVLink or HCCS
 * that is n links wide. The caller frees it. */
char *server_row(const TestServer *self, PartId from);

/* Of the slowest link on the way that data takes, before framing. */
double server_raw_GBps(const TestServer *self, PartId from, PartId to);

#define CHECK_ROW(server, from, want)                     \
    do {                                                  \
        g_autofree char *row_ = server_row(server, from); \
        CHECK_TEXT(row_, want);                           \
    } while (0)

#define CHECK_IMPORT_REFUSED(text, place, part)           \
    do {                                                  \
        g_autofree char *refusal_ = import_refusal(text); \
        CHECK_CONTAINS(refusal_, place);                  \
        CHECK_CONTAINS(refusal_, part);                   \
    } while (0)
