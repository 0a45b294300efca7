#include "tests/support/infiniband.h"

/* Server n sends on service level n - 1. */
#define THREE_LEVELS                           \
    INFINIBAND INCAST(                         \
        ENDLESS) "servers.count=4; until=1ms;" \
                 "overrides={server2: {service_level: 1}, server3: {service_level: 2}};"

static void check_shares(const char *keys, double first, double second, double third)
{
    g_autoptr(RunResult) run = rig_result(THREE_LEVELS "%s", keys);
    const double shares[] = {first, second, third};
    for (guint flow = 0; flow < G_N_ELEMENTS(shares); flow++)
        CHECK_BETWEEN(flow_gbps(run, flow) / 397.5, shares[flow] - 0.005, shares[flow] + 0.005);
}

TEST(by_default_lane_0_gets_every_other_packet)
{
    check_shares("", 0.5, 0.25, 0.25);
}

TEST(the_high_limit_says_when_the_low_table_gets_a_packet)
{
    check_shares("switch.vl_arbitration.high_limit=4", 0.8, 0.1, 0.1);
    check_shares("switch.vl_arbitration.high_limit=255", 1, 0, 0);
}

/* A packet is 64.4 blocks, so these weights are 1, 2 and 4 packets. */
TEST(weights_share_a_table_in_whole_packets)
{
    check_shares("switch.vl_arbitration={high: [], low: [{vl: 0, weight: 64}, {vl: 1, weight: 65}, "
                 "{vl: 2, weight: 255}]}",
                 1.0 / 7, 2.0 / 7, 4.0 / 7);
}

TEST(a_lane_in_no_table_gets_only_what_is_left)
{
    check_shares("switch.vl_arbitration={high: [], low: [{vl: 1, weight: 0}, {vl: 2, weight: 1}]}",
                 0, 0, 1);
}

TEST(service_levels_that_map_to_one_lane_share_it)
{
    check_shares("nic.sl_to_vl=[0, 0, 5]", 0.25, 0.25, 0.5);
}

TEST(a_library_s_service_level_beats_the_nic_s)
{
    const char *job =
        INFINIBAND "jobs.a={collective: all_reduce, size: 1MiB}; nic.service_level=2;";
    g_autoptr(RunResult) own = rig_result("%s", job);
    CHECK(counter_of(own, "server0.nic0", NULL, "tx_prio2_bytes") > MIB);
    g_autoptr(RunResult) set = rig_result("%s jobs.a.env={NCCL_IB_SL: 15}", job);
    CHECK(counter_of(set, "server0.nic0", NULL, "tx_prio7_bytes") > MIB);
    CHECK(!finding_of(set, "ignored-setting"));
}

#define PAST_A_STOPPED_RECEIVER                                                                    \
    INFINIBAND STORM_AT_SERVER0                                                                    \
        "servers.count=4; until=1ms; topology={kind: custom, switches: "                           \
        "[a, b], links: [[a, b], [server0, b], [server1, b], [server2, a], [server3, a]]};" FLOWS( \
            FLOW(2, 0, ENDLESS) FLOW(3, 1, ENDLESS))

TEST(a_lane_without_credit_leaves_the_others_running)
{
    g_autoptr(RunResult) shared = rig_result(PAST_A_STOPPED_RECEIVER);
    CHECK_BETWEEN(flow_gbps(shared, 1), 0, 4);
    g_autoptr(RunResult) apart =
        rig_result(PAST_A_STOPPED_RECEIVER "overrides.server3.service_level=1");
    CHECK_NEAR(flow_gbps(apart, 1), 397.5, 0.015);
}

TEST(a_nic_arbitrates_by_its_own_tables)
{
    g_autoptr(RunResult) run = rig_result(
        INFINIBAND "until=2ms; nic.vl_arbitration.high_limit=255;"
                   "jobs.b={collective: all_reduce, size: 1MiB, env: {NCCL_IB_SL: 1}};" FLOWS(
                       FLOW(0, 1, ENDLESS) FLOW(1, 0, ENDLESS)) "fabric.delay=100ns");
    CHECK_EQUAL(counter_of(run, "server0.nic0", NULL, "tx_prio1_bytes"), 0);
}
