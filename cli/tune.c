#include "analysis/tuning/fragment.h"
#include "cli/output_file.h"
#include "cli/terminal.h"
#include "cli/tune_output.h"
#include "sim/base/words.h"

static void show_progress(void *context, const char *stage, size_t done, size_t count)
{
    ProgressLine *line = context;
    if (!line->enabled)
        return;
    (void)fprintf(stderr, "\r%s: %zu of this round's %zu trials done\033[K", stage, done, count);
    line->visible = true;
}

static bool read_usage(const Options *options, TuneTarget *target, GError **error)
{
    int found = options->search ? words_find(TUNE_TARGET_NAMES, options->search) : TUNE_LIBRARY;
    if (found < 0)
        return fail_input(error, "--search takes 'library' or 'fabric', not '%s'", options->search);
    *target = (TuneTarget)found;
    return options->budget == OPTION_UNSET || options->budget > 0 ||
           fail_input(error, "--budget takes a number of runs from %d up", LEAST_BUDGET);
}

static bool write_fragment(const Tuning *tuning, const Space *space, const char *path,
                           GError **error)
{
    g_autofree char *verdict = tune_verdict(tuning, space);
    g_autofree char *yaml = fragment_yaml(space, tuning_advice(tuning));
    g_autofree char *text =
        g_strdup_printf("# Tuned by fabricsim " FABRICSIM_VERSION ".\n# %s\n%s", verdict, yaml);
    return output_file_write(path, text, error);
}

static int execute(const Options *options, GError **error)
{
    TuneTarget target = TUNE_LIBRARY;
    if (!read_usage(options, &target, error))
        return exit_status_of(error);
    ProgressLine progress = progress_line_start();
    Bench bench = {.path = options->argument,
                   .design = options->design,
                   .sets = (const char *const *)options->sets,
                   .threads = (unsigned)options->jobs,
                   .on_progress = show_progress,
                   .context = &progress};
    g_autoptr(Space) space = space_new(&bench, target, error);
    if (!space || (options->output && !output_file_check("-o", options->output, options,
                                                         space->scenario->written, error)))
        return exit_status_of(error);
    for (guint i = 0; i < space->notices->len; i++)
        terminal_print(stderr, "notice: %s\n", (const char *)space->notices->pdata[i]);
    Tuning tuning;
    bool tuned = tuning_run(&tuning, space, &bench, MAX(options->budget, 0), error);
    progress_line_erase(&progress);
    if (!tuned)
        return exit_status_of(error);
    bool written = options->output && write_fragment(&tuning, space, options->output, error);
    tune_print(&tuning, space, written ? options->output : NULL, options->format);
    return exit_status_of(error);
}

const Command TUNE_COMMAND = {
    "tune",
    "SCENARIO",
    "Search for the best library or fabric settings",
    "  fabricsim tune allreduce.yaml\n"
    "  fabricsim tune incast.yaml --design dcqcn --search fabric --budget 100 -o tuned.yaml\n",
    OPTIONS_TUNE,
    execute,
};
