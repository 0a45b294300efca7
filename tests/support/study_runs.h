/* Loads a study as the command line would, and looks at what its runs would use. */
#pragma once

#include "tests/support/simulate.h"

#define IDEAL_HOSTS(count)                         \
    "servers: {preset: host, count: " #count "}\n" \
    "nic: {preset: ideal}\nswitch: {preset: ideal}\n"
#define ONE_FLOW_JOB "jobs: {a: {flows: [{from: server0, to: server1, size: 40KiB}]}}\n"

#define SETS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* `sets` may be NULL. Ends the program if the text is refused. */
Study *study_with_sets(const char *text, const char *const *sets);

/* The value of a dotted key in every run, joined by spaces; "-" where a run has none. */
char *study_values(const Study *study, const char *key);

/* The messages of the first run's findings from loading, a line each. */
char *study_warnings(const Study *study);

/* Simulates every run. */
GPtrArray *study_results(const Study *study);

#define CHECK_VALUES(study, key, want)                       \
    do {                                                     \
        g_autofree char *values_ = study_values(study, key); \
        CHECK_TEXT(values_, want);                           \
    } while (0)
