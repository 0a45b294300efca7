/* What a run produced, in the units and under the names that users see.
 *
 * Every string in a RunResult belongs to it, or is a literal; result_text() makes such a copy. */
#pragma once

#include <glib.h>

#include "sim/base/finding.h"
#include "sim/base/record.h"

typedef enum {
    OUTCOME_COMPLETED,
    OUTCOME_TIME_LIMIT,
    OUTCOME_DEADLOCK,
    OUTCOME_STALLED,
    OUTCOME_FAILED,
} Outcome;

extern const char *const OUTCOME_NAMES[];

typedef struct {
    const char *name;
    const char *kind; /* "collective", "flows" or "pattern" */
    const char *outcome;
    const char *collective;
    int64_t size_bytes;
    int64_t ranks;
    const char *algorithm;
    const char *protocol;
    int64_t channels;
    int64_t buffer_bytes; /* of the library, per GPU */
    int64_t iterations;
    double time_us;
    double algbw_GBps;
    double busbw_GBps;
} JobResult;

typedef struct {
    const char *job;
    const char *from;
    const char *to;
    int64_t size_bytes;
    int64_t delivered_bytes;
    double start_us;
    double time_us;
} FlowResult;

typedef struct {
    int64_t data_packet_hops;
    int64_t drops;
    int64_t pause_frames;
    int64_t ecn_marks;
    int64_t cnps;
    int64_t retransmitted_packets;
} RunCounters;

/* One counter of one port. Those that stayed at zero are left out. */
typedef struct {
    const char *device;
    int64_t port;
    const char *peer;
    const char *counter;
    int64_t value;
} PortCounter;

typedef struct {
    const char *key;
    const char *value;
    const char *origin;
} UsedSetting;

/* What the run cost this machine. */
typedef struct {
    double cpu_s;
    int64_t events;
} HostCost;

typedef struct {
    int64_t id;       /* in the database; null until it is stored */
    int64_t position; /* in its study, from 0 */
    const char *design;
    const char *parameters; /* a JSON object of the swept keys */
    const char *outcome;
    double simulated_us;
    const char *topology; /* in a line */
    int64_t seed;
    const char *program_version;
    const char *scenario; /* resolved, as JSON, which is itself a scenario file */
    RunCounters counters;
    HostCost host;
    GArray *jobs;     /* JobResult */
    GArray *flows;    /* FlowResult */
    GArray *ports;    /* PortCounter */
    GArray *settings; /* UsedSetting */
    GPtrArray *findings;
    GStringChunk *strings;
} RunResult;

extern const Field RUN_FIELDS[];
extern const Field JOB_FIELDS[];
extern const Field FLOW_FIELDS[];
extern const Field COUNTER_FIELDS[];
extern const Field HOST_FIELDS[];
extern const Field PORT_COUNTER_FIELDS[];
extern const Field USED_SETTING_FIELDS[];

RunResult *result_new(void);
void result_free(RunResult *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunResult, result_free)

/* An array that owns its RunResults. */
GPtrArray *results_new(void);

/* A copy of `text` that lives as long as the result. NULL stays NULL. */
const char *result_text(RunResult *self, const char *text);

/* Appends a job whose figures are all null. The pointer holds until the next is added. */
JobResult *result_add_job(RunResult *self, const char *name, const char *kind);

/* Frees the port counters and the settings' origins, which are large and which the store has. */
void result_forget_details(RunResult *self);
