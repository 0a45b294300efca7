#include "cli/options.h"

typedef struct {
    OptionGroups groups;
    const char *name;
    GOptionArg type;
    size_t offset; /* in Options */
    const char *help;
    const char *placeholder; /* for its value */
    char letter;
} OptionRow;

/* Text is taken as a file name, which GLib passes on whatever the locale is. */
#define TEXT(member) G_OPTION_ARG_FILENAME, offsetof(Options, member)
#define TEXTS(member) G_OPTION_ARG_FILENAME_ARRAY, offsetof(Options, member)
#define FLAG(member) G_OPTION_ARG_NONE, offsetof(Options, member)
#define NUMBER(member) G_OPTION_ARG_INT, offsetof(Options, member)
#define LONG_NUMBER(member) G_OPTION_ARG_INT64, offsetof(Options, member)

static const OptionRow ROWS[] = {
    {OPTIONS_SCENARIO, "set", TEXTS(sets), "Change a dotted key of the scenario; may be repeated",
     "KEY=VALUE"},
    {OPTIONS_SCENARIO | OPTIONS_SHOW, "design", TEXT(design), "Only this design", "NAME"},
    {OPTIONS_DATABASE, "db", TEXT(database), "The database (fabricsim.db)", "FILE"},
    {OPTIONS_OUTPUT, "output", TEXT(output), "Write to this file", "FILE", .letter = 'o'},
    {OPTIONS_IMPORT, "as", TEXT(as_pattern),
     "The devices that a NIC's or switch's configuration is for", "PATTERN"},
    {OPTIONS_CALIBRATE, "fit", TEXT(fit), "Fit only these parameters, parted by commas", "LIST"},
    {OPTIONS_TUNE, "search", TEXT(search),
     "NCCL's or HCCL's variables (library), or ECN and DCQCN (fabric)", "WHAT"},
    {OPTIONS_CALIBRATE | OPTIONS_TUNE, "budget", NUMBER(budget), "The most runs to simulate", "N"},
    {OPTIONS_MEASURED, "collective", TEXT(collective),
     "What was measured, if the file does not say", "NAME"},
    {OPTIONS_MEASURED, "ranks", NUMBER(ranks), "On how many ranks, likewise", "N"},
    {OPTIONS_MEASURED, "servers", NUMBER(servers), "On how many servers, likewise", "N"},
    {OPTIONS_CHECK | OPTIONS_MEASURED, "counters", FLAG(counters),
     "The files that follow are NICs' counters, BEFORE and AFTER"},
    {OPTIONS_CHECK, "failures", NUMBER(failures), "How many cables may fail at once: 0, 1 or 2 (1)",
     "N"},
    {OPTIONS_CHECK, "fix", FLAG(fix), "Print the commands that mend each finding; none is run"},
    {OPTIONS_JSON, "json", FLAG(json), "Print JSON"},
    {OPTIONS_CSV, "csv", FLAG(csv), "Print CSV"},
    {OPTIONS_MARKDOWN, "markdown", FLAG(markdown), "Print Markdown"},
    {OPTIONS_BASELINE, "baseline", TEXT(baseline), "The design that ratios refer to (the first)",
     "NAME"},
    {OPTIONS_COMPARE, "all-settings", FLAG(all_settings),
     "Also list the differences that follow from presets"},
    {OPTIONS_FLOWS, "flows", FLAG(flows), "A row for each flow, not each job"},
    {OPTIONS_RUN, "fresh", FLAG(fresh), "Start anew, even if the same study was interrupted"},
    {OPTIONS_RUN | OPTIONS_CALIBRATE | OPTIONS_TUNE, "jobs", NUMBER(jobs),
     "Runs at once (one per core)", "N", .letter = 'j'},
    {OPTIONS_RUN, "threads", NUMBER(threads),
     "Most threads in one run (the cores that other runs leave)", "N"},
    {OPTIONS_SHOW, "run", LONG_NUMBER(run), "Only the run with this id", "ID"},
    {OPTIONS_SHOW, "ports", FLAG(ports), "A row for each counter of each port"},
    {OPTIONS_SHOW, "scenario", FLAG(scenario), "Print a scenario file that repeats the run"},
    {OPTIONS_SCHEDULE, "rank", NUMBER(rank), "Whose steps to list (0)", "N"},
    {OPTIONS_SCHEDULE, "steps", NUMBER(steps), "How many steps to list (16)", "N"},
    {OPTIONS_RUN, "trace", TEXT(trace),
     "Write a timeline for Perfetto; or each posted message, to a .csv", "FILE"},
    {OPTIONS_REPLAY, "trace", TEXT(trace), "Write each message that a collective posts",
     "FILE.csv"},
    {OPTIONS_REPLAY, "dry-run", FLAG(dry_run),
     "Print the mapping and what each host lacks; send nothing"},
    {OPTIONS_REPLAY, "device", TEXT(devices),
     "The port for each NIC, as in mlx5_0,mlx5_1:2 (all active)", "LIST"},
    {OPTIONS_REPLAY, "gid-index", NUMBER(gid_index), "The port's GID (RoCEv2, IPv4 first)", "N"},
    {OPTIONS_REPLAY, "warmup", NUMBER(warmup), "Untimed iterations (1)", "N"},
    {OPTIONS_REPLAY, "iterations", NUMBER(iterations), "Timed iterations (each job's own)", "N"},
    {OPTIONS_REPLAY, "time-reduction", FLAG(time_reduction),
     "Copy and sum in the timed iterations too"},
    {OPTIONS_REPLAY, "timeout", NUMBER(timeout_s), "Give up after this long without progress (60)",
     "SECONDS"},
    {OPTIONS_RUN, "timeout", NUMBER(timeout_s),
     "Under mpirun or srun, give up on a rank that is silent this long (60)", "SECONDS"},
    {OPTIONS_HELP, "help", FLAG(help), "Print this help", .letter = 'h'},
    {0},
};

void options_init(Options *self)
{
    *self = (Options){.jobs = OPTION_UNSET,
                      .threads = OPTION_UNSET,
                      .failures = 1,
                      .steps = 16,
                      .gid_index = OPTION_UNSET,
                      .warmup = 1,
                      .budget = OPTION_UNSET,
                      .iterations = OPTION_UNSET,
                      .timeout_s = 60};
}

void options_clear(Options *self)
{
    g_clear_pointer(&self->arguments, g_strfreev);
    for (const OptionRow *row = ROWS; row->name; row++) {
        void *member = G_STRUCT_MEMBER_P(self, row->offset);
        if (row->type == G_OPTION_ARG_FILENAME)
            g_clear_pointer((char **)member, g_free);
        else if (row->type == G_OPTION_ARG_FILENAME_ARRAY)
            g_clear_pointer((char ***)member, g_strfreev);
    }
}

GArray *options_entries(Options *self, OptionGroups groups)
{
    GArray *entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (const OptionRow *row = ROWS; row->name; row++) {
        GOptionEntry entry = {
            row->name, row->letter,     0, row->type, G_STRUCT_MEMBER_P(self, row->offset),
            row->help, row->placeholder};
        if (row->groups & groups)
            g_array_append_val(entries, entry);
    }
    return entries;
}
