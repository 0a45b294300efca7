#include "tests/support/training_job.h"

#define FAST "fidelity=fast;"
#define TWO_TIERS "topology={kind: leaf-spine, leaves: 4, spines: 2, wiring: top-of-rack};"

/* Returns the skipped share. */
static double check_like_exact(const char *sets)
{
    g_autoptr(RunResult) exact = rig_result("%s", sets);
    g_autoptr(RunResult) fast = rig_result("%s" FAST, sets);
    CHECK_TEXT(fast->outcome, exact->outcome);
    CHECK_NEAR(job_of(fast, 0)->time_us, job_of(exact, 0)->time_us, 0.03);
    CHECK_NEAR(job_of(fast, 0)->compute_us, job_of(exact, 0)->compute_us, 0.03);
    CHECK_EQUAL(finding_of(fast, "extrapolated") != NULL, fast->skipped_share > 0);
    return fast->skipped_share;
}

TEST(repeated_exchanges_take_their_known_time)
{
    CHECK(check_like_exact(TRAINING(8, "tensor: 2, pipeline: 2, global_batch: 32, bucket: 64KiB")
                               TWO_TIERS "fabric.rate=25Gbps;") > 0.8);
    CHECK(check_like_exact(
              TRAINING(4, "experts: 4, expert: 4, global_batch: 32") "fabric.rate=25Gbps;") > 0.5);
}

TEST(fast_matches_exact_on_gpu_servers)
{
    static const char SCENARIO[] =
        "servers: {preset: hgx-h100, count: 2}\nfidelity: %s\n"
        "jobs: {a: {training: {layers: 2, hidden: 512, heads: 8, sequence: 512, tensor: 4, "
        "pipeline: 2, global_batch: 12, sharded_optimizer: true, bucket: 256KB}}}";
    g_autoptr(RunResult) exact = simulate(SCENARIO, "exact");
    g_autoptr(RunResult) fast = simulate(SCENARIO, "fast");
    CHECK_NEAR(job_of(fast, 0)->time_us, job_of(exact, 0)->time_us, 0.03);
    CHECK(fast->skipped_share > 0.5);
}

TEST(an_exchange_is_timed_anew_when_a_fault_begins_or_ends)
{
#define WITH_FAULT(keys) \
    TRAINING(2, "tensor: 2, global_batch: 32") "fabric.rate=25Gbps; faults=[{" keys "}];"
    CHECK(check_like_exact(WITH_FAULT("kind: link-degrade, target: server0, rate: 5Gbps, at: 5ms, "
                                      "duration: 40ms")) > 0.8);
    CHECK(check_like_exact(WITH_FAULT("kind: straggler, target: server0, delay: 50us, at: 5ms")) >
          0.8);
    check_like_exact(WITH_FAULT("kind: pause-storm, target: server0, at: 5ms, duration: 20ms"));
    g_autoptr(RunResult) run = rig_result(
        FAST "%s", WITH_FAULT("kind: packet-loss, target: server0, probability: 1, at: 5ms"));
    CHECK_TEXT(run->outcome, "failed");
}

TEST(another_job_meets_every_packet)
{
    static const char SETS[] =
        TRAINING(2, "tensor: 2") "jobs.b={pattern: permutation, size: 1KB, start: 2ms};";
    g_autoptr(RunResult) exact = rig_result("%s", SETS);
    g_autoptr(RunResult) fast = rig_result(FAST "%s", SETS);
    CHECK_EQUAL(fast->counters.data_packet_hops, exact->counters.data_packet_hops);
}

TEST(one_long_exchange_is_jumped_through)
{
    CHECK(check_like_exact(TRAINING(
              2, "layers: 1, hidden: 2048, bucket: 1GB, forward_time: 1us") "jobs.a.env.NCCL_"
                                                                            "BUFFSIZE=262144;") >
          0.5);
}

/* Ranks end an alltoall at different times, and the early ones begin the next without the rest. */
TEST(fast_matches_exact_on_a_congested_fabric)
{
#define CONGESTED                                                                                  \
    TRAINING(8, "layers: 2, experts: 8, top_k: 2, expert: 8, global_batch: 48, forward_time: 5us") \
    "topology={kind: leaf-spine, leaves: 2, spines: 1, oversubscription: 4}; fabric.rate=25Gbps;"
    check_like_exact(CONGESTED);
    check_like_exact(CONGESTED "nic.congestion_control=dcqcn; switch.ecn={kmin: 5KB, kmax: 50KB};");
}
