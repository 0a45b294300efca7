/* Works out a collective job's ranks, and the schedule that the library would follow. */
#include <inttypes.h>

#include "models/collectives/connections.h"
#include "models/collectives/nccl_env.h"
#include "scenarios/load/device_names.h"
#include "scenarios/load/placement.h"
#include "scenarios/load/stages.h"

static bool read_env(const Scenario *scenario, const Value *variables, NcclEnv *env, GError **error)
{
    if (!value_require(variables, VALUE_MAP, "env", "a map, such as {NCCL_ALGO: Tree}", error))
        return false;
    for (uint32_t i = 0; i < variables->count; i++) {
        const Entry *entry = &variables->entries[i];
        if (!value_is_set(entry->value))
            continue;
        g_autofree char *remark = NULL;
        if (!value_require(entry->value, VALUE_SCALAR, entry->key->text, "text", error))
            return false;
        if (!nccl_env_set(env, entry->key->text, entry->value->text, &remark, error)) {
            error_locate(error, &entry->value->origin);
            return false;
        }
        if (remark)
            report_ignored(scenario->findings, &entry->key->origin, "%s", remark);
    }
    return true;
}

static bool choose_operation(const Scenario *scenario, const JobSettings *job, Operation *operation,
                             GError **error)
{
    NcclEnv env = nccl_env_defaults();
    if (job->env && !read_env(scenario, job->env, &env, error))
        return false;
    const char *culprit = NULL;
    if (nccl_env_choose(&env, job->collective, &operation->algorithm, &operation->protocol,
                        &culprit, error))
        return true;
    error_locate(error, origin_of(job->env, culprit));
    return false;
}

static bool check_reachable(const Scenario *scenario, const JobPlan *job, GError **error)
{
    g_autoptr(Arena) scratch = arena_new();
    const GPtrArray *list = connections_new(scratch, &job->schedule)->list;
    const RankPlace *places = job->schedule.communicator->places;
    for (guint i = 0; i < list->len; i++) {
        const Connection *connection = list->pdata[i];
        uint32_t from = places[connection->from].server;
        uint32_t to = places[connection->to].server;
        if (from != to &&
            !require_reachable(scenario,
                               topology_nic(scenario->topology, from, connection->from_nic),
                               topology_nic(scenario->topology, to, connection->to_nic),
                               &job->settings->source.value->origin, error))
            return false;
    }
    return true;
}

bool plan_collective(Scenario *scenario, JobPlan *job, GError **error)
{
    const JobSettings *settings = job->settings;
    const GArray *places = place_ranks(scenario, settings, error);
    if (!places)
        return false;
    if (settings->root >= places->len)
        return fail_at(error, origin_of(settings->source.value, "root"),
                       "there is no rank %" PRId64 "; choose a root from 0 to %u", settings->root,
                       places->len - 1);
    Operation operation = {
        .collective = settings->collective,
        .size = collective_round_size(settings->collective, settings->size, places->len),
        .root = (Rank)settings->root};
    if (!choose_operation(scenario, settings, &operation, error))
        return false;
    const Communicator *communicator = communicator_new(
        scenario->arena, scenario->server, &g_array_index(places, RankPlace, 0), places->len);
    job->schedule = schedule_plan(communicator, operation);
    /* Every other kind of topology joins all NICs. */
    return scenario->settings.topology.kind != TOPOLOGY_CUSTOM ||
           check_reachable(scenario, job, error);
}
