/* Runs a collective job: a kernel for each rank, and a FIFO or a pair of proxies per connection. */
#include "scenarios/run/channel_wiring.h"
#include "scenarios/run/collective_stream.h"
#include "scenarios/run/sharp.h"
#include "scenarios/run/tracing.h"

typedef struct {
    Job job;
    Kernel **kernels;     /* by group, then rank */
    guint *receiver_ends; /* by group: where its part of the job's receivers ends */
} CollectiveJob;

static const GpuLag *lags_of(Fabric *fabric, RankPlace place)
{
    const GArray *stragglers = fabric->scenario->stragglers;
    const GpuLag *lags = NULL;
    for (guint i = 0; i < stragglers->len; i++) {
        const StragglerPlan *plan = &g_array_index(stragglers, StragglerPlan, i);
        if (!straggler_strikes(plan, fabric->scenario, place))
            continue;
        GpuLag *lag = arena_array(fabric->arena, GpuLag, 1);
        *lag = (GpuLag){lags, fault_spell(plan->settings), plan->settings->delay,
                        plan->settings->slowdown};
        lags = lag;
    }
    return lags;
}

static const Endpoint *endpoint_of(const Connections *connections, const ConnectionEnds *ends,
                                   const Strand *strand, uint32_t peer, bool outward)
{
    return outward ? &ends[connections_to(connections, strand, &strand->sinks[peer])->index].sender
                   : &ends[connections_from(connections, strand, &strand->sources[peer])->index]
                          .receiver;
}

/* A strand's sinks or sources in a row. Most have one, which needs no copy. */
static const Endpoint *line_up(Arena *arena, const Connections *connections,
                               const ConnectionEnds *ends, const Strand *strand, bool outward)
{
    uint32_t count = outward ? strand->sink_count : strand->source_count;
    if (count == 1)
        return endpoint_of(connections, ends, strand, 0, outward);
    Endpoint *row = arena_array(arena, Endpoint, count);
    for (uint32_t peer = 0; peer < count; peer++)
        row[peer] = *endpoint_of(connections, ends, strand, peer, outward);
    return row;
}

static Kernel *start_rank(const JobGroup *group, Fabric *fabric, Rank rank,
                          const Connections *connections, const ConnectionEnds *ends)
{
    const Schedule *schedule = &group->plan->schedule;
    const JobSettings *settings = group->plan->settings;
    Partition *partition = fabric->servers[schedule->communicator->places[rank].server];
    Kernel *kernel = kernel_new(
        fabric->arena, &(KernelSpec){partition,
                                     schedule,
                                     settings->iterations,
                                     settings->start,
                                     {job_part_complete, &group->parts[rank]},
                                     settings->background ? job_part_repeats : NULL,
                                     lags_of(fabric, schedule->communicator->places[rank])});
    const GArray *strands = connections->strands[rank];
    for (guint s = 0; s < strands->len; s++) {
        const Strand *strand = &g_array_index(strands, Strand, s);
        kernel_add_strand(kernel, strand, line_up(fabric->arena, connections, ends, strand, false),
                          line_up(fabric->arena, connections, ends, strand, true));
    }
    tracing_follow_rank(group, rank, kernel);
    return kernel;
}

static double collective_progress(const Job *job)
{
    double sum = 0;
    for (uint32_t rank = 0; rank < job->part_count; rank++)
        sum += kernel_progress(((const CollectiveJob *)job)->kernels[rank]);
    return sum / job->part_count;
}

static void collective_report(const Job *job, JobResult *figures, RunResult *result)
{
    const Schedule *schedule = &job->plan->schedule;
    const Operation *operation = &schedule->operation;
    figures->collective = COLLECTIVE_NAMES[operation->collective];
    figures->size_bytes = operation->size;
    figures->ranks = schedule->communicator->rank_count;
    figures->algorithm = result_text(result, schedule_label(schedule));
    figures->protocol = PROTOCOL_NAMES[operation->protocol];
    figures->channels = schedule->channel_count;
    figures->buffer_bytes = job->plan->buffer_bytes;
    if (!job_is_background(job)) {
        figures->iterations = job->plan->settings->iterations;
        figures->time_us /= (double)figures->iterations;
    }
    if (figures->time_us > 0) {
        figures->algbw_GBps = (double)operation->size / figures->time_us / 1e3;
        figures->busbw_GBps =
            figures->algbw_GBps *
            collective_bus_factor(operation->collective, schedule->communicator->rank_count);
    }
}

static void collective_resume(Job *job, uint32_t part, SimTime at)
{
    kernel_resume(((CollectiveJob *)job)->kernels[part], at);
}

static void collective_list_streams(Job *job, GPtrArray *streams)
{
    const CollectiveJob *self = (const CollectiveJob *)job;
    uint32_t group_size = job->plan->schedule.communicator->rank_count;
    guint receiver = 0;
    uint32_t first = 0;
    for (const JobPlan *group = job->plan; group; group = group->next_group, first += group_size) {
        Stream *stream = collective_stream_new(group, self->kernels + first, job->parts + first);
        while (receiver < self->receiver_ends[first / group_size])
            g_ptr_array_add(stream->receivers, job->receivers->pdata[receiver++]);
        g_ptr_array_add(streams, stream);
    }
}

static const JobOps COLLECTIVE_JOB = {collective_progress, collective_report, collective_resume,
                                      collective_list_streams};

static void start_group(const JobGroup *group, Fabric *fabric, Kernel **kernels)
{
    const Schedule *schedule = &group->plan->schedule;
    g_autoptr(Arena) scratch = arena_new();
    const Connections *connections = connections_new(scratch, fabric->arena, schedule);
    ConnectionEnds *ends = arena_array(fabric->arena, ConnectionEnds, connections->list->len);
    for (guint i = 0; i < connections->list->len; i++) {
        const Connection *connection = connections->list->pdata[i];
        if (connection->switch_role != SWITCH_SUMS_NODES)
            ends[i] = wire_connection(group, fabric, connection);
    }
    if (group->plan->reductions)
        sharp_wire_reductions(group, fabric, connections, ends);
    for (uint32_t rank = 0; rank < schedule->communicator->rank_count; rank++)
        kernels[rank] = start_rank(group, fabric, (Rank)rank, connections, ends);
}

Job *collective_job_start(Fabric *fabric, const JobPlan *plan)
{
    uint32_t group_size = plan->schedule.communicator->rank_count;
    uint32_t rank_count = 0;
    for (const JobPlan *group = plan; group; group = group->next_group)
        rank_count += group_size;
    CollectiveJob *self = arena_array(fabric->arena, CollectiveJob, 1);
    job_init(&self->job, &COLLECTIVE_JOB, fabric, plan, rank_count);
    self->job.fails_as_one = true;
    self->kernels = arena_array(fabric->arena, Kernel *, rank_count);
    self->receiver_ends = arena_array(fabric->arena, guint, rank_count / group_size);
    uint32_t first = 0;
    for (const JobPlan *group = plan; group; group = group->next_group, first += group_size) {
        start_group(&(JobGroup){&self->job, group, self->job.parts + first, first / group_size},
                    fabric, self->kernels + first);
        self->receiver_ends[first / group_size] = self->job.receivers->len;
    }
    return &self->job;
}
