/* Runs a collective job: a kernel for each rank, and a FIFO or a pair of proxies per connection. */
#include "models/collectives/connections.h"
#include "models/server/kernel.h"
#include "scenarios/run/job.h"

typedef struct {
    Job job;
    Kernel **kernels; /* by rank */
} CollectiveJob;

typedef struct {
    Endpoint sender;
    Endpoint receiver;
} ConnectionEnds;

static Fifo *new_fifo(Arena *arena, const Schedule *schedule)
{
    Fifo *fifo = arena_array(arena, Fifo, 1);
    fifo->depth = schedule->fifo_depth;
    return fifo;
}

static ConnectionEnds connect_over_network(Job *job, Fabric *fabric, const Connection *connection)
{
    const Scenario *scenario = fabric->scenario;
    const Schedule *schedule = &job->plan->schedule;
    const Communicator *communicator = schedule->communicator;
    RankPlace from = communicator->places[connection->from];
    RankPlace to = communicator->places[connection->to];
    uint32_t staging_gpu =
        communicator_sending_gpu(communicator, connection->from, connection->from_nic);
    DeviceId to_nic = topology_nic(scenario->topology, to.server, connection->to_nic);
    QueuePair *queue_pairs[2];
    fabric_connect(fabric,
                   &(ConnectionSpec){
                       topology_nic(scenario->topology, from.server, connection->from_nic), to_nic,
                       staging_gpu, to.gpu, scenario->routes->addresses[to_nic], SETTING_WORD},
                   queue_pairs);

    ConnectionEnds ends = {{new_fifo(fabric->arena, schedule),
                            buses_route(fabric->buses, from.server, from.gpu, staging_gpu)},
                           {new_fifo(fabric->arena, schedule)}};
    SimTime latency = scenario->settings.servers.proxy_latency;
    send_proxy_start(fabric->arena, &(ProxySpec){queue_pairs[0],
                                                 ends.sender.fifo,
                                                 latency,
                                                 {job_part_fail, &job->parts[connection->from]}});
    ends.receiver.proxy = receive_proxy_start(
        fabric->arena, &(ProxySpec){queue_pairs[1],
                                    ends.receiver.fifo,
                                    latency,
                                    {job_part_fail, &job->parts[connection->to]}});
    return ends;
}

static ConnectionEnds connect_ranks(Job *job, Fabric *fabric, const Connection *connection)
{
    const Schedule *schedule = &job->plan->schedule;
    RankPlace from = schedule->communicator->places[connection->from];
    RankPlace to = schedule->communicator->places[connection->to];
    if (from.server != to.server)
        return connect_over_network(job, fabric, connection);
    Endpoint shared = {new_fifo(fabric->arena, schedule),
                       buses_route(fabric->buses, from.server, from.gpu, to.gpu)};
    return (ConnectionEnds){shared, shared};
}

static Kernel *start_rank(Job *job, Fabric *fabric, Rank rank, const Connections *connections,
                          const ConnectionEnds *ends)
{
    const Schedule *schedule = &job->plan->schedule;
    const JobSettings *settings = job->plan->settings;
    Kernel *kernel = kernel_new(
        fabric->arena, &(KernelSpec){fabric->servers[schedule->communicator->places[rank].server],
                                     &fabric->scenario->settings.servers.gpu,
                                     schedule,
                                     settings->iterations,
                                     settings->start,
                                     {job_part_complete, &job->parts[rank]}});
    Strand strand;
    for (StrandCursor at = {0}; schedule_next_strand(schedule, rank, &at, &strand);) {
        Endpoint sources[G_N_ELEMENTS(strand.sources)];
        Endpoint sinks[G_N_ELEMENTS(strand.sinks)];
        for (uint32_t i = 0; i < strand.source_count; i++)
            sources[i] =
                ends[connections_find(connections, strand.channel, strand.sources[i].rank, rank)
                         ->index]
                    .receiver;
        for (uint32_t i = 0; i < strand.sink_count; i++)
            sinks[i] =
                ends[connections_find(connections, strand.channel, rank, strand.sinks[i].rank)
                         ->index]
                    .sender;
        kernel_add_strand(kernel, &strand, sources, sinks);
    }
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
    figures->ranks = job->part_count;
    figures->algorithm = algorithm_name(operation->algorithm);
    figures->protocol = PROTOCOL_NAMES[operation->protocol];
    figures->channels = schedule->channel_count;
    figures->iterations = job->plan->settings->iterations;
    figures->time_us /= (double)figures->iterations;
    if (figures->time_us > 0) {
        figures->algbw_GBps = (double)operation->size / figures->time_us / 1e3;
        figures->busbw_GBps =
            figures->algbw_GBps * collective_bus_factor(operation->collective, job->part_count);
    }
}

static const JobOps COLLECTIVE_JOB = {collective_progress, collective_report};

Job *collective_job_start(Fabric *fabric, const JobPlan *plan)
{
    uint32_t rank_count = plan->schedule.communicator->rank_count;
    CollectiveJob *self = arena_array(fabric->arena, CollectiveJob, 1);
    job_init(&self->job, &COLLECTIVE_JOB, fabric, plan, rank_count);
    self->job.fails_as_one = true;

    g_autoptr(Arena) scratch = arena_new();
    const Connections *connections = connections_new(scratch, &plan->schedule);
    ConnectionEnds *ends = arena_array(scratch, ConnectionEnds, connections->list->len);
    for (guint i = 0; i < connections->list->len; i++)
        ends[i] = connect_ranks(&self->job, fabric, connections->list->pdata[i]);
    self->kernels = arena_array(fabric->arena, Kernel *, rank_count);
    for (uint32_t rank = 0; rank < rank_count; rank++)
        self->kernels[rank] = start_rank(&self->job, fabric, (Rank)rank, connections, ends);
    return &self->job;
}
