#include <inttypes.h>
#include <signal.h>

#include "cli/advice_output.h"
#include "cli/comparison_output.h"
#include "cli/debug_log.h"
#include "cli/results.h"
#include "cli/terminal.h"
#include "cli/trace_file.h"
#include "scenarios/load/describe.h"
#include "scenarios/run/runner.h"
#include "scenarios/run/tracing.h"
#include "sim/base/words.h"

enum {
    POLL_US = 50000,
    MOST_WARNINGS = 10,
    EXIT_BY_SIGNAL = 128
};

typedef struct {
    const Study *study;
    Database *database;
    StudyRecord record;
    GPtrArray *runs;
    int stop_signal;
    bool store_is_broken;
} Campaign;

/* The signals are blocked and polled for, so that a run is never cut off while it is being stored.
 */
static sigset_t stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

static int pending_stop_signal(void)
{
    sigset_t signals = stop_signals();
    int received = sigtimedwait(&signals, NULL, &(struct timespec){0});
    return MAX(received, 0);
}

static int by_position(const void *a, const void *b)
{
    return (int)((*(RunResult *const *)a)->position - (*(RunResult *const *)b)->position);
}

/* Keeps the first error. */
static void store(Campaign *self, RunResult *run, GError **error)
{
    if (!self->store_is_broken &&
        !store_add_run(self->database, &self->record, run, *error ? NULL : error))
        self->store_is_broken = !self->database->refused_row;
}

static bool resume(Campaign *self, GError **error)
{
    Resumption found = RESUME_NOTHING;
    if (!store_resume(self->database, &self->record, self->runs, &found, error))
        return false;
    if (found == RESUME_BUSY)
        terminal_print(stderr,
                       "Another process is running the same study; this one starts anew.\n");
    if (found == RESUME_CLAIMED)
        terminal_print(
            stderr, "Resuming study %" PRId64 ": %u of %zu runs are stored. --fresh starts anew.\n",
            self->record.study, self->runs->len, self->study->run_count);
    return true;
}

/* Stops at a signal, or once the database takes no more runs. */
static void run_all(Campaign *self, const Options *options, GError **error)
{
    sigset_t signals = stop_signals();
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    Runner *runner =
        runner_start(self->study, self->runs, (unsigned)options->jobs, (unsigned)options->threads);
    ProgressLine progress = progress_line_start();
    while (self->runs->len < self->study->run_count) {
        bool stopping = self->stop_signal || self->store_is_broken;
        RunResult *run = runner_wait(runner, stopping ? 0 : POLL_US);
        if (run) {
            g_ptr_array_add(self->runs, run);
            store(self, run, error);
            result_forget_details(run);
        } else if (stopping) {
            break;
        }
        if (!self->stop_signal && (self->stop_signal = pending_stop_signal()))
            runner_stop(runner);
        if (progress.enabled)
            progress_line_update(&progress, self->runs->len, self->study->run_count,
                                 runner_progress(runner));
    }
    progress_line_erase(&progress);
    runner_free(runner);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    g_ptr_array_sort(self->runs, by_position);
}

static void write_trace(const Campaign *self, FILE *file)
{
    for (guint i = 0; i < self->runs->len; i++) {
        const RunResult *run = self->runs->pdata[i];
        g_autoptr(Scenario) scenario = study_scenario(self->study, (size_t)run->position);
        g_autoptr(GArray) trace =
            simulation_trace(scenario, llround(run->simulated_us * (double)MICROSECOND));
        trace_file_add(file, (size_t)run->position, scenario, trace);
    }
}

static char *announce(const Study *study, FILE *stream)
{
    g_autoptr(Scenario) first = study_scenario(study, 0);
    /* With no failures to try, the check cannot be refused. */
    g_autoptr(GPtrArray) advice =
        check_study(study, &(CheckOptions){.quick = true, .first = first}, NULL);
    advice_print(stderr, advice, (AdviceStyle){SEVERITY_WARNING, MOST_WARNINGS});
    char *topology = scenario_summarize(first);
    terminal_print(stream, "%s: %zu run%s\nTopology: %s\n", study->name, study->run_count,
                   study->run_count == 1 ? "" : "s", topology);
    (void)fflush(stream);
    return topology;
}

static bool check_baseline(const Study *study, const char *baseline, GError **error)
{
    if (!baseline)
        return true;
    if (study->designs->len < 2)
        return fail_input(error, "--baseline needs several designs to compare; leave it out");
    g_autofree const char **names = g_new0(const char *, study->designs->len + 1);
    for (guint i = 0; i < study->designs->len; i++)
        names[i] = design_name(study->designs->pdata[i]);
    g_autofree char *hint = words_suggest(names, baseline);
    return g_strv_contains(names, baseline) ||
           fail_input(error, "--baseline: the scenario has no design '%s'; %s", baseline, hint);
}

static bool is_compared(const Campaign *self, const Options *options)
{
    bool for_people = options->format == FORMAT_TABLE || options->format == FORMAT_MARKDOWN;
    return for_people && self->study->designs->len > 1 &&
           self->record.stored_runs == self->record.planned_runs;
}

/* From the database, which has the settings that the runs in memory have let go of. */
static void compare_designs(const Campaign *self, const Options *options, GError **error)
{
    g_autofree char *number = g_strdup_printf("%" PRId64, self->record.study);
    terminal_print(stdout, "\n");
    comparison_print(self->database, (const char *const[]){number, NULL}, options, error);
}

static int execute(const Options *options, GError **error)
{
    StudyOptions wanted = {(const char *const *)options->sets, options->design};
    g_autoptr(Study) study = study_load(options->argument, &wanted, error);
    g_autoptr(Database) database = study && check_baseline(study, options->baseline, error)
                                       ? database_open(options->database, DATABASE_WRITE, error)
                                       : NULL;
    if (!database)
        return exit_status_of(error);

    FILE *remarks = results_remark_stream(options);
    g_autofree char *topology = announce(study, remarks);
    debug_log_print(study, remarks);
    g_autofree char *source = g_utf8_make_valid(options->argument, -1);
    g_autoptr(GPtrArray) runs = results_new();
    Campaign campaign = {study, database, {INTEGER_NULL, study->name, source}, runs};
    campaign.record.planned_runs = (int64_t)study->run_count;
    campaign.record.kind = STUDY_SIMULATED;
    campaign.record.fingerprint = study->fingerprint;
    if (!options->fresh && !resume(&campaign, error))
        return exit_status_of(error);
    FILE *trace = options->trace ? trace_file_open(options, error) : NULL;
    if (*error)
        return exit_status_of(error);
    run_all(&campaign, options, error);
    if (trace && !campaign.stop_signal)
        write_trace(&campaign, trace);
    trace_file_close(trace, options->trace, error);

    results_print(&campaign.record, runs, options, topology, is_compared(&campaign, options));
    if (is_compared(&campaign, options))
        compare_designs(&campaign, options, error);
    if (campaign.record.stored_runs > 0)
        terminal_print(remarks, "\nStored as study %" PRId64 " in %s.\n", campaign.record.study,
                       options->database);
    if (*error)
        return exit_status_of(error);
    if (runs->len == study->run_count)
        return results_judge(study, runs, remarks);
    terminal_print(stderr,
                   "Interrupted after %u of %zu runs. The same command resumes the study.\n",
                   runs->len, study->run_count);
    return EXIT_BY_SIGNAL + campaign.stop_signal;
}

const Command RUN_COMMAND = {
    "run",
    "SCENARIO",
    "Simulate a scenario file, print the results and store them",
    "  fabricsim run allreduce.yaml\n"
    "  fabricsim run allreduce.yaml --set servers.count=16 --set "
    "jobs.gradients.env.NCCL_ALGO=Tree\n",
    OPTIONS_SCENARIO | OPTIONS_DATABASE | OPTIONS_JSON | OPTIONS_CSV | OPTIONS_MARKDOWN |
        OPTIONS_COMPARE | OPTIONS_FLOWS | OPTIONS_RUN,
    execute,
};
