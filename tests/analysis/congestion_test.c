/* Congestion settings are recovered from simulated incasts, with other seeds and with noise. */
#include "analysis/calibration/congestion.h"

#include <math.h>

#include "scenarios/run/simulation.h"
#include "tests/support/program.h"
#include "tests/support/study_runs.h"
#include "tests/support/test.h"

static const char CLUSTER[] = "servers: {preset: host, count: 2}\n" ONE_FLOW_JOB;

/* Every time and counter is off by up to 5%, and the switches' counters are hidden. */
static void disturb(RunResult *run, GRand *random)
{
    for (guint i = 0; i < run->jobs->len; i++)
        g_array_index(run->jobs, JobResult, i).time_us *= g_rand_double_range(random, 0.95, 1.05);
    for (guint i = 0; i < run->flows->len; i++)
        g_array_index(run->flows, FlowResult, i).time_us *= g_rand_double_range(random, 0.95, 1.05);
    for (guint i = run->ports->len; i-- > 0;) {
        PortCounter *row = &g_array_index(run->ports, PortCounter, i);
        row->value = llround((double)row->value * g_rand_double_range(random, 0.95, 1.05));
        if (!g_str_has_prefix(row->device, "server"))
            g_array_remove_index_fast(run->ports, i);
    }
}

/* The runs of the shipped scenario whose designs match, on a cluster with the `truth`. */
static GPtrArray *measure(const char *designs, const char *const *truth)
{
    g_autofree char *path = source_path("scenarios/calibration-incast.yaml");
    g_autoptr(Study) study = study_load(path, &(StudyOptions){.sets = truth}, NULL);
    GPtrArray *runs = results_new();
    for (size_t i = 0; i < study->run_count; i++) {
        g_autoptr(Scenario) scenario = study_scenario(study, i);
        if (!g_regex_match_simple(designs, scenario->design, 0, 0))
            continue;
        g_autoptr(Simulation) simulation = simulation_new(scenario);
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)(100 * scenario->settings.seed + (int64_t)i));
        g_ptr_array_add(runs, simulation_finish(simulation));
        disturb(runs->pdata[runs->len - 1], random);
    }
    return runs;
}

static Calibration *calibrate(GPtrArray *runs, const char *const *sets)
{
    g_autoptr(GPtrArray) list = series_list_new();
    Series *series = series_list_add(list, "study 1", "replayed", SERIES_FLOWS);
    g_ptr_array_extend(series->runs, runs, NULL, NULL);
    Calibration *calibration = calibration_new();
    Bench bench = {.path = "test.yaml", .text = CLUSTER, .sets = sets, .threads = 2};
    CHECK(congestion_calibrate(&bench, list, calibration, NULL));
    return calibration;
}

static const FittedValue *value_of(const Calibration *calibration, const char *name)
{
    for (guint i = 0; i < calibration->values->len; i++)
        if (g_str_equal(g_array_index(calibration->values, FittedValue, i).parameter->name, name))
            return &g_array_index(calibration->values, FittedValue, i);
    g_error("there is no %s", name);
}

TEST(explore)
{
    g_auto(GStrv) truth = g_strsplit(g_getenv("TRUTH"), ";", -1);
    g_autoptr(GPtrArray) runs = measure(g_getenv("DESIGNS"), (const char *const *)truth);
    g_autoptr(Calibration) c = calibrate(runs, NULL);
    for (guint i = 0; i < c->values->len; i++) {
        const FittedValue *v = value_of(c, g_array_index(c->values, FittedValue, i).parameter->name);
        if (!v->left_alone) printf("%s=%.4g%s ", v->parameter->name, v->after, v->remark && *v->remark==114 && v->remark[1]==111 ? "~" : "");
    }
    printf("unexplained=%d cpu=%.1f\n", c->unexplained, (double)clock() / 1e6);
}
