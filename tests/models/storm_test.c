/* Back-pressure from a NIC is traced to it, and the ports' history is kept in a bounded space. */
#include "tests/support/rig.h"
#include "tests/support/test.h"

#define TWO_LEAVES                                                                               \
    "servers.count=4; topology={kind: custom, switches: [l0, l1, s], links: [[l0, s], [l1, s], " \
    "[server0, l0], [server1, l0], [server2, l1], [server3, l1]]};"
#define WITH_BYSTANDER \
    TWO_LEAVES FLOWS(FLOW(0, 2, "size: 20MB")) "jobs.b.flows=[" FLOW(1, 3, "size: 20MB") "];"
#define STORM(duration) \
    "faults=[{kind: pause-storm, target: server2, at: 130us, duration: " duration "}];"
#define PFC "switch.pfc.xoff=200KB;"

static const char *const FABRICS[] = {PFC, "fabric.type=infiniband;"};

TEST(a_storm_names_its_origin_and_the_time_that_a_bystander_lost)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FABRICS); i++) {
        g_autoptr(RunResult) calm = rig_result(WITH_BYSTANDER "%s", FABRICS[i]);
        g_autoptr(RunResult) run = rig_result(WITH_BYSTANDER STORM("5ms") "%s", FABRICS[i]);
        CHECK(!finding_of(calm, "pause-storm") && !finding_of(calm, "victim-flow"));
        CHECK(!finding_of(run, "slow-receiver") && !finding_of(run, "deadlock"));
        CHECK_CONTAINS(message_of(run, "pause-storm"), "server2.nic0 stopped taking packets");
        CHECK_CONTAINS(message_of(run, "pause-storm"), "5 queues, up to 4 hops");
        CHECK_CONTAINS(message_of(run, "victim-flow"), "the bystander job 'b' lost");
        if (CHECK_EQUAL(run->details[DETAIL_VICTIMS]->len, 1))
            CHECK_NEAR(g_array_index(run->details[DETAIL_VICTIMS], VictimRecord, 0).held_us,
                       flow_of(run, 1)->time_us - flow_of(calm, 1)->time_us, 0.03);
    }
}

/* 1 MB fills in 20 us at 400G. A pause then takes 1 us back, and its last packet 1 us forward. */
TEST(a_storm_moves_back_a_hop_in_the_time_that_xoff_takes_to_fill)
{
    g_autoptr(RunResult) run =
        rig_result(TWO_LEAVES FLOWS(FLOW(0, 2, "size: 50MB")) STORM("1ms") "switch.pfc.xoff=1MB");
    const char *const devices[] = {"l1", "s", "l0", "server0.nic0"};
    const HeldPort *tree = &g_array_index(run->details[DETAIL_HELD_PORTS], HeldPort, 0);
    if (!CHECK_EQUAL(run->details[DETAIL_HELD_PORTS]->len, 4))
        return;
    for (int hop = 1; hop < 4; hop++) {
        CHECK_TEXT(tree[hop].at.device, devices[hop]);
        CHECK_EQUAL(tree[hop].waits_for, hop - 1);
        CHECK_NEAR(tree[hop].start_us - tree[hop - 1].start_us, 22, 0.1);
    }
    CHECK_NEAR(tree->end_us, 1130, 0.01);
}

TEST(a_slow_receiver_is_no_storm_however_slow)
{
    const char *const rates[] = {"50Gbps", "1Gbps", "50Mbps"};
    for (size_t i = 0; i < G_N_ELEMENTS(FABRICS) * G_N_ELEMENTS(rates); i++) {
        g_autoptr(RunResult) run =
            rig_result(WITH_BYSTANDER
                       "%s until=10ms; faults=[{kind: slow-receiver, target: server2, rate: %s}]",
                       FABRICS[i % 2], rates[i / 2]);
        CHECK_THAT(!finding_of(run, "pause-storm"), "a storm at %s", rates[i / 2]);
        CHECK_CONTAINS(message_of(run, "slow-receiver"), "server2.nic0 took packets more slowly");
        CHECK_CONTAINS(message_of(run, "victim-flow"), "server1.nic0 to server3.nic0");
    }
}

TEST(incast_is_no_storm_and_nor_is_a_slow_receiver_that_harms_nobody_reported)
{
    g_autoptr(RunResult) incast = rig_result("servers.count=65;" INCAST("size: 1MB") PFC);
    CHECK(incast->details[DETAIL_PAUSES]->len >= 64);
    CHECK_EQUAL(incast->details[DETAIL_HELD_PORTS]->len, 0);
    g_autoptr(RunResult) alone = rig_result(
        ONE_FLOW("size: 10MB") "faults=[{kind: slow-receiver, target: server0, rate: 50Gbps}]");
    CHECK(!finding_of(alone, "slow-receiver"));
}

TEST(many_storms_make_few_findings)
{
    g_autoptr(RunResult) run =
        rig_result("servers.count=32; jobs.a={pattern: permutation, size: 5MB};"
                   "faults=[{kind: pause-storm, target: 'server*', duration: 1ms}];" PFC);
    CHECK_BETWEEN(run->findings->len, 1, 8);
    CHECK_EQUAL(run->details[DETAIL_HELD_PORTS]->len, 2 * 32);
}

TEST(series_and_pauses_add_up_to_the_counters_at_any_length)
{
    const char *const cases[] = {"", STORM("3s"),
                                 "faults=[{kind: slow-receiver, target: server2, rate: 20Gbps}]"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(RunResult) run = rig_result(WITH_BYSTANDER PFC "%s", cases[i]);
        double bytes = 0;
        double sampled_us = 0;
        double listed_us = 0;
        int steps = 0;
        int intervals = 0;
        for (guint r = 0; r < run->details[DETAIL_SAMPLES]->len; r++) {
            PortSample row = g_array_index(run->details[DETAIL_SAMPLES], PortSample, r);
            if (!g_str_equal(row.at.device, "server0.nic0"))
                continue;
            steps++;
            bytes += row.rate_Gbps * 125 * (row.end_us - row.start_us);
            sampled_us += row.paused_share * (row.end_us - row.start_us);
        }
        for (guint r = 0; r < run->details[DETAIL_PAUSES]->len; r++) {
            PauseRecord row = g_array_index(run->details[DETAIL_PAUSES], PauseRecord, r);
            intervals += g_str_equal(row.at.device, "server0.nic0");
            listed_us += g_str_equal(row.at.device, "server0.nic0") ? row.paused_us : 0;
        }
        int64_t paused_us = counter_of(run, "server0.nic0", NULL, "rx_prio3_pause_duration");
        CHECK_BETWEEN(steps, 64, 128);
        CHECK_BETWEEN(intervals, 1, 16);
        CHECK_NEAR(bytes, counter_of(run, "server0.nic0", NULL, "tx_prio3_bytes"), 0.01);
        CHECK_NEAR(sampled_us, paused_us, 0.01);
        CHECK_NEAR(listed_us, paused_us, 0.01);
    }
}

TEST(the_history_does_not_depend_on_where_a_run_pauses)
{
    g_autoptr(RunResult) whole = rig_result(WITH_BYSTANDER PFC STORM("20ms"));
    g_autoptr(Rig) rig = rig_new(WITH_BYSTANDER PFC STORM("20ms"));
    for (SimTime at = 0; rig_run_to(rig, at);)
        at += 7777777;
    g_autoptr(RunResult) parted = simulation_finish(rig->simulation);
    for (Detail list = 0; list < DETAIL_COUNT; list++) {
        if (!CHECK_EQUAL(parted->details[list]->len, whole->details[list]->len))
            continue;
        for (size_t row = 0; row < whole->details[list]->len; row++) {
            size_t offset = row * DETAIL_TYPES[list].record_size;
            for (const Field *field = DETAIL_TYPES[list].fields; field->name; field++) {
                g_autofree char *got = field_format(field, parted->details[list]->data + offset);
                g_autofree char *want = field_format(field, whole->details[list]->data + offset);
                CHECK_TEXT(got, want);
            }
        }
    }
}
