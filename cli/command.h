/* What the commands have in common: their table, options and exit statuses. */
#pragma once

#include "sim/base/error.h"

/* The other two are the codes of ErrorCode. */
enum {
    EXIT_RAN = 0,
    EXIT_EXPECTATION_FAILED = 1,
    EXIT_CHECK_FAILED = 1
};

typedef enum {
    FORMAT_TABLE,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_MARKDOWN,
} OutputFormat;

typedef enum {
    OPTIONS_SCENARIO = 1 << 0, /* --set, --design */
    OPTIONS_DATABASE = 1 << 1,
    OPTIONS_JSON = 1 << 2,
    OPTIONS_CSV = 1 << 3,
    OPTIONS_RUN = 1 << 4,
    OPTIONS_SHOW = 1 << 5,
    OPTIONS_SCHEDULE = 1 << 6,
    OPTIONS_FLOWS = 1 << 7,
    OPTIONS_OUTPUT = 1 << 8,
    OPTIONS_MARKDOWN = 1 << 9,
    OPTIONS_COMPARE = 1 << 10,
    OPTIONS_CHECK = 1 << 11,
    OPTIONS_CALIBRATE = 1 << 12, /* all that `calibrate` takes */
    OPTIONS_MEASURED = 1 << 13,  /* --collective, --ranks, --servers */
    OPTIONS_TUNE = 1 << 14,      /* all that `tune` takes */
    OPTIONS_REPORT = 1 << 17,
    OPTIONS_REPLAY = 1 << 20,
} OptionGroups;

/* Of a number that has no default. */
#define OPTION_UNSET G_MININT

/* Owns its strings. */
typedef struct {
    char *argument;   /* or NULL */
    char **arguments; /* all of them, where the usage ends in "..." */
    char *output;
    char *as_pattern; /* the devices that an imported configuration is for, or NULL */
    char **sets;
    char *design;
    char *baseline;
    char *database;
    OutputFormat format;
    int jobs;
    bool jobs_given; /* else `jobs` is the number of cores */
    int threads;     /* 0 unless given */
    gint64 run;
    gboolean flows;
    gboolean ports;
    gboolean scenario;
    gboolean all_settings;
    gboolean fresh;
    gboolean fix;
    int failures;
    int rank;
    int steps;
    char *trace;
    char *devices;
    int gid_index;
    int warmup;
    int iterations;
    int timeout_s;
    gboolean time_reduction;
    gboolean dry_run;
    char *fit;        /* or NULL */
    char *search;     /* or NULL */
    int budget;       /* runs, or OPTION_UNSET */
    char *collective; /* NULL, and the next two 0, unless given */
    int ranks;
    int servers;
    gboolean counters;
    gboolean help;
} Options;

typedef struct {
    const char *name;
    const char *argument; /* for the usage line, in brackets if it may be left out; or "" */
    const char *summary;
    const char *examples;
    OptionGroups options;
    /* Returns the exit status, which is the error's code if it sets one. */
    int (*execute)(const Options *options, GError **error);
} Command;

extern const Command RUN_COMMAND;
extern const Command REPLAY_COMMAND;
extern const Command CHECK_COMMAND;
extern const Command SCHEDULE_COMMAND;
extern const Command LIST_COMMAND;
extern const Command SHOW_COMMAND;
extern const Command COMPARE_COMMAND;
extern const Command REPORT_COMMAND;
extern const Command IMPORT_COMMAND;
extern const Command CALIBRATE_COMMAND;
extern const Command TUNE_COMMAND;
extern const Command PRESETS_COMMAND;
extern const Command SETTINGS_COMMAND;

/* `arguments` begin with the command's name. Prints the command's help if that is asked for. */
bool options_parse(Options *self, const Command *command, char **arguments, GError **error);
void options_clear(Options *self);

static inline int exit_status_of(GError *const *error)
{
    return *error ? (*error)->code : EXIT_RAN;
}
