#include "cli/command.h"

#include <stdio.h>
#include <string.h>

#include "sim/base/words.h"

enum {
    MOST_TIMEOUT_S = 86400,
    MOST_THREADS = 1024
};

typedef struct {
    OptionGroups group;
    GOptionEntry entry;
} OptionRow;

static void print_help(const Command *command, const OptionRow *rows)
{
    printf("Usage: fabricsim %s %s%s\n\n%s.\n\n", command->name, command->argument,
           *command->argument ? " [OPTION...]" : "[OPTION...]", command->summary);
    for (const OptionRow *row = rows; row->group; row++) {
        const GOptionEntry *entry = &row->entry;
        char letter[] = {'-', entry->short_name, ',', ' ', '\0'};
        g_autofree char *form =
            g_strconcat(entry->short_name ? letter : "", "--", entry->long_name,
                        entry->arg_description ? " " : NULL, entry->arg_description, NULL);
        if (row->group & command->options || strcmp(entry->long_name, "help") == 0)
            printf("  %-18s %s\n", form, entry->description);
    }
    printf("\nExamples:\n%s", command->examples);
}

static bool refuse_option(const Command *command, const GArray *entries, const char *wrong,
                          GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < entries->len; i++)
        g_ptr_array_add(names,
                        g_strconcat("--", g_array_index(entries, GOptionEntry, i).long_name, NULL));
    g_ptr_array_add(names, NULL);
    g_autofree char *hint = words_suggest((const char *const *)names->pdata, wrong);
    return fail_input(error, "'%s' has no option '%s'; %s", command->name, wrong, hint);
}

/* What GLib left: the command's name, its argument, and any option that it does not know. */
static bool take_argument(Options *self, const Command *command, const GArray *entries, char **rest,
                          GError **error)
{
    bool only_arguments = false;
    size_t count = 0;
    self->arguments = g_new0(char *, g_strv_length(rest) + 1);
    for (char **word = rest + 1; *word; word++) {
        if (!only_arguments && strcmp(*word, "--") == 0)
            only_arguments = true;
        else if (!only_arguments && **word == '-')
            return refuse_option(command, entries, *word, error);
        else if (!*command->argument ||
                 (count > 0 && !self->counters && !g_str_has_suffix(command->argument, "...")))
            return fail_input(error, "'%s' is one argument too many; see 'fabricsim %s --help'",
                              *word, command->name);
        else
            self->arguments[count++] = g_strdup(*word);
    }
    self->argument = g_strdup(self->arguments[0]);
    return self->argument || (self->counters && command->options & OPTIONS_CHECK) ||
           !g_ascii_isupper(*command->argument) ||
           fail_input(error, "'%s' needs a %s; see 'fabricsim %s --help'", command->name,
                      command->argument, command->name);
}

static bool check_values(Options *self, gboolean json, gboolean csv, gboolean markdown,
                         GError **error)
{
    self->format = json ? FORMAT_JSON : FORMAT_TABLE;
    self->format = csv ? FORMAT_CSV : self->format;
    self->format = markdown ? FORMAT_MARKDOWN : self->format;
    if (!self->database)
        self->database = g_strdup("fabricsim.db");
    if (json && csv)
        return fail_input(error, "--json and --csv exclude each other; choose one");
    if (markdown && (json || csv || self->scenario))
        return fail_input(error, "--markdown excludes --json, --csv and --scenario; choose one");
    if (self->flows + self->ports + self->scenario > 1)
        return fail_input(error, "--flows, --ports and --scenario exclude each other; choose one");
    if (self->scenario && csv)
        return fail_input(error, "a scenario cannot be printed as CSV; leave --csv out");
    if (self->ranks < 0 || self->servers < 0)
        return fail_input(error, "--ranks and --servers take a number from 1 up");
    if (self->timeout_s < 1 || self->timeout_s > MOST_TIMEOUT_S)
        return fail_input(error, "--timeout takes a number from 1 to %d", MOST_TIMEOUT_S);
    if (!*self->database)
        return fail_input(error, "--db needs a file's name");
    int threads = self->threads == OPTION_UNSET ? 1 : self->threads;
    if (MIN(self->jobs, threads) < 1 || MAX(self->jobs, threads) > MOST_THREADS)
        return fail_input(error, "-j and --threads take a number from 1 to %d", MOST_THREADS);
    self->threads = MAX(self->threads, 0);
    return true;
}

/* People type -j4, as they do for make, which GLib does not take. The caller frees the copy. */
static char **split_joined_jobs(char **arguments)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (; *arguments; arguments++) {
        bool joined = g_str_has_prefix(*arguments, "-j") && g_ascii_isdigit((*arguments)[2]);
        if (joined)
            g_strv_builder_add(words, "-j");
        g_strv_builder_add(words, *arguments + (joined ? 2 : 0));
    }
    return g_strv_builder_end(words);
}

bool options_parse(Options *self, const Command *command, char **arguments, GError **error)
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
    gboolean json = FALSE;
    gboolean csv = FALSE;
    gboolean markdown = FALSE;
    /* Text is taken as a file name, which GLib passes on whatever the locale is. */
    const OptionRow rows[] = {
        {OPTIONS_SCENARIO | OPTIONS_CALIBRATE | OPTIONS_TUNE,
         {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->sets,
          "Change a dotted key of the scenario; may be repeated", "KEY=VALUE"}},
        {OPTIONS_SCENARIO | OPTIONS_SHOW | OPTIONS_CALIBRATE | OPTIONS_TUNE,
         {"design", 0, 0, G_OPTION_ARG_FILENAME, &self->design, "Only this design", "NAME"}},
        {OPTIONS_DATABASE | OPTIONS_CALIBRATE,
         {"db", 0, 0, G_OPTION_ARG_FILENAME, &self->database, "The database (fabricsim.db)",
          "FILE"}},
        {OPTIONS_OUTPUT | OPTIONS_CALIBRATE | OPTIONS_TUNE | OPTIONS_REPORT,
         {"output", 'o', 0, G_OPTION_ARG_FILENAME, &self->output, "Write to this file", "FILE"}},
        {OPTIONS_OUTPUT,
         {"as", 0, 0, G_OPTION_ARG_FILENAME, &self->as_pattern,
          "The devices that a NIC's or switch's configuration is for", "PATTERN"}},
        {OPTIONS_CALIBRATE,
         {"fit", 0, 0, G_OPTION_ARG_FILENAME, &self->fit,
          "Fit only these parameters, parted by commas", "LIST"}},
        {OPTIONS_TUNE,
         {"search", 0, 0, G_OPTION_ARG_FILENAME, &self->search,
          "NCCL's or HCCL's variables (library), or ECN and DCQCN (fabric)", "WHAT"}},
        {OPTIONS_CALIBRATE | OPTIONS_TUNE,
         {"budget", 0, 0, G_OPTION_ARG_INT, &self->budget, "The most runs to simulate", "N"}},
        {OPTIONS_MEASURED,
         {"collective", 0, 0, G_OPTION_ARG_FILENAME, &self->collective,
          "What was measured, if the file does not say", "NAME"}},
        {OPTIONS_MEASURED,
         {"ranks", 0, 0, G_OPTION_ARG_INT, &self->ranks, "On how many ranks, likewise", "N"}},
        {OPTIONS_MEASURED,
         {"servers", 0, 0, G_OPTION_ARG_INT, &self->servers, "On how many servers, likewise", "N"}},
        {OPTIONS_CHECK | OPTIONS_MEASURED,
         {"counters", 0, 0, G_OPTION_ARG_NONE, &self->counters,
          "The files that follow are NICs' counters, BEFORE and AFTER"}},
        {OPTIONS_CHECK,
         {"failures", 0, 0, G_OPTION_ARG_INT, &self->failures,
          "How many cables may fail at once: 0, 1 or 2 (1)", "N"}},
        {OPTIONS_CHECK,
         {"fix", 0, 0, G_OPTION_ARG_NONE, &self->fix,
          "Print the commands that mend each finding; none is run"}},
        {OPTIONS_JSON | OPTIONS_CALIBRATE | OPTIONS_TUNE,
         {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON"}},
        {OPTIONS_CSV, {"csv", 0, 0, G_OPTION_ARG_NONE, &csv, "Print CSV"}},
        {OPTIONS_MARKDOWN, {"markdown", 0, 0, G_OPTION_ARG_NONE, &markdown, "Print Markdown"}},
        {OPTIONS_COMPARE | OPTIONS_REPORT,
         {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &self->baseline,
          "The design that ratios refer to (the first)", "NAME"}},
        {OPTIONS_COMPARE,
         {"all-settings", 0, 0, G_OPTION_ARG_NONE, &self->all_settings,
          "Also list the differences that follow from presets"}},
        {OPTIONS_FLOWS,
         {"flows", 0, 0, G_OPTION_ARG_NONE, &self->flows, "A row for each flow, not each job"}},
        {OPTIONS_RUN,
         {"fresh", 0, 0, G_OPTION_ARG_NONE, &self->fresh,
          "Start anew, even if the same study was interrupted"}},
        {OPTIONS_RUN | OPTIONS_CALIBRATE | OPTIONS_TUNE,
         {"jobs", 'j', 0, G_OPTION_ARG_INT, &self->jobs, "Runs at once (one per core)", "N"}},
        {OPTIONS_RUN,
         {"threads", 0, 0, G_OPTION_ARG_INT, &self->threads,
          "Most threads in one run (the cores that other runs leave)", "N"}},
        {OPTIONS_SHOW,
         {"run", 0, 0, G_OPTION_ARG_INT64, &self->run, "Only the run with this id", "ID"}},
        {OPTIONS_SHOW,
         {"ports", 0, 0, G_OPTION_ARG_NONE, &self->ports, "A row for each counter of each port"}},
        {OPTIONS_SHOW,
         {"scenario", 0, 0, G_OPTION_ARG_NONE, &self->scenario,
          "Print a scenario file that repeats the run"}},
        {OPTIONS_SCHEDULE,
         {"rank", 0, 0, G_OPTION_ARG_INT, &self->rank, "Whose steps to list (0)", "N"}},
        {OPTIONS_SCHEDULE,
         {"steps", 0, 0, G_OPTION_ARG_INT, &self->steps, "How many steps to list (16)", "N"}},
        {OPTIONS_RUN,
         {"trace", 0, 0, G_OPTION_ARG_FILENAME, &self->trace,
          "Write a timeline for Perfetto; or each posted message, to a .csv", "FILE"}},
        {OPTIONS_REPLAY,
         {"trace", 0, 0, G_OPTION_ARG_FILENAME, &self->trace,
          "Write each message that a collective posts", "FILE.csv"}},
        {OPTIONS_REPLAY,
         {"dry-run", 0, 0, G_OPTION_ARG_NONE, &self->dry_run,
          "Print the mapping and what each host lacks; send nothing"}},
        {OPTIONS_REPLAY,
         {"device", 0, 0, G_OPTION_ARG_FILENAME, &self->devices,
          "The port for each NIC, as in mlx5_0,mlx5_1:2 (all active)", "LIST"}},
        {OPTIONS_REPLAY,
         {"gid-index", 0, 0, G_OPTION_ARG_INT, &self->gid_index,
          "The port's GID (RoCEv2, IPv4 first)", "N"}},
        {OPTIONS_REPLAY,
         {"warmup", 0, 0, G_OPTION_ARG_INT, &self->warmup, "Untimed iterations (1)", "N"}},
        {OPTIONS_REPLAY,
         {"iterations", 0, 0, G_OPTION_ARG_INT, &self->iterations,
          "Timed iterations (each job's own)", "N"}},
        {OPTIONS_REPLAY,
         {"time-reduction", 0, 0, G_OPTION_ARG_NONE, &self->time_reduction,
          "Copy and sum in the timed iterations too"}},
        {OPTIONS_REPLAY,
         {"timeout", 0, 0, G_OPTION_ARG_INT, &self->timeout_s,
          "Give up after this long without progress (60)", "SECONDS"}},
        {OPTIONS_RUN,
         {"timeout", 0, 0, G_OPTION_ARG_INT, &self->timeout_s,
          "Under mpirun or srun, give up on a rank that is silent this long (60)", "SECONDS"}},
        {~0U, {"help", 'h', 0, G_OPTION_ARG_NONE, &self->help, "Print this help"}},
        {0},
    };
    g_autoptr(GArray) entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (const OptionRow *row = rows; row->group; row++)
        if (row->group & command->options || row->entry.arg_data == &self->help)
            g_array_append_val(entries, row->entry);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_ignore_unknown_options(context, TRUE);
    g_option_context_add_main_entries(context, &g_array_index(entries, GOptionEntry, 0), NULL);

    g_auto(GStrv) rest = split_joined_jobs(arguments);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &rest, &cause))
        return fail_input(error, "%s; see 'fabricsim %s --help'", cause->message, command->name);
    self->jobs_given = self->jobs != OPTION_UNSET;
    if (!self->jobs_given)
        self->jobs = (int)MIN(g_get_num_processors(), MOST_THREADS);
    if (self->help) {
        print_help(command, rows);
        return true;
    }
    return take_argument(self, command, entries, rest, error) &&
           check_values(self, json, csv, markdown, error);
}

void options_clear(Options *self)
{
    g_free(self->argument);
    g_strfreev(self->arguments);
    g_free(self->output);
    g_free(self->as_pattern);
    g_strfreev(self->sets);
    g_free(self->design);
    g_free(self->baseline);
    g_free(self->fit);
    g_free(self->search);
    g_free(self->collective);
    g_free(self->trace);
    g_free(self->devices);
    g_free(self->database);
}
