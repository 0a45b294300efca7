/* How switches choose among equal paths. */
#include <math.h>

#include "models/switch/path_choice.h"
#include "tests/support/rig.h"
#include "tests/support/test.h"

#define TWO_LEAVES(spines) \
    "topology={kind: leaf-spine, leaves: 2, spines: " #spines ", wiring: top-of-rack};"

/* Every server sends to the one `shift` further on. */
static RunResult *run_shift(int servers, int senders, int shift, const char *sets)
{
    g_autoptr(GString) flows = g_string_new(NULL);
    for (int i = 0; i < senders; i++)
        g_string_append_printf(flows, "{from: server%d, to: server%d, " ENDLESS "},", i,
                               (i + shift) % servers);
    return rig_result("servers.count=%d; until=300us; jobs.a.flows=[%s]; %s", servers, flows->str,
                      sets);
}

static double mean_share(const RunResult *run)
{
    double sum = 0;
    for (guint i = 0; i < run->flows->len; i++)
        sum += goodput_share(run, i);
    return sum / run->flows->len;
}

static int64_t sent_to_spine(const RunResult *run, int spine)
{
    g_autofree char *name = g_strdup_printf("spine%d", spine);
    return counter_of(run, "leaf0", name, "tx_packets_phy");
}

static int spines_used(const RunResult *run, int spines)
{
    int used = 0;
    for (int spine = 0; spine < spines; spine++)
        used += sent_to_spine(run, spine) > 0;
    return used;
}

typedef struct {
    double used;    /* the part of the links that has a flow */
    double fullest; /* flows */
} Spread;

/* The flows' hashes are consecutive: the hardest case for the switch's own. */
static Spread spread_over_salts(uint32_t flows, uint32_t links)
{
    enum {
        SALTS = 2000
    };
    Random random = random_stream(1, "salts");
    Spread mean = {0};
    for (int i = 0; i < SALTS; i++) {
        uint64_t salt = random_next(&random);
        uint32_t loads[32] = {0};
        uint32_t fullest = 0;
        for (uint32_t flow = 0; flow < flows; flow++) {
            uint32_t load = ++loads[ecmp_member(flow, salt, links)];
            mean.used += load == 1 ? 1.0 / links / SALTS : 0;
            fullest = MAX(fullest, load);
        }
        mean.fullest += (double)fullest / SALTS;
    }
    return mean;
}

TEST(ecmp_fills_links_like_balls_thrown_into_bins)
{
    CHECK_NEAR(spread_over_salts(8, 8).used, 1 - pow(1 - 1.0 / 8, 8), 0.02);
    CHECK_NEAR(spread_over_salts(8, 8).fullest, 2.60, 0.02);
    CHECK_NEAR(spread_over_salts(32, 32).used, 1 - pow(1 - 1.0 / 32, 32), 0.02);
    CHECK_NEAR(spread_over_salts(1000, 16).fullest, 1.23 * 1000 / 16, 0.02);
}

TEST(flows_under_ecmp_get_the_uplinks_that_they_hit)
{
    g_autoptr(RunResult) run = run_shift(16, 8, 8, TWO_LEAVES(8));
    CHECK(spines_used(run, 8) < 8);
    CHECK_NEAR(mean_share(run), spines_used(run, 8) / 8.0, 0.03);
}

TEST(every_other_routing_fills_all_uplinks_and_resends_nothing)
{
    const char *const routings[] = {"adaptive", "spray", "flowlet", "static"};
    for (size_t i = 0; i < G_N_ELEMENTS(routings); i++) {
        g_autofree char *sets = g_strdup_printf(TWO_LEAVES(8) "fabric.routing=%s", routings[i]);
        g_autoptr(RunResult) run = run_shift(16, 8, 8, sets);
        CHECK_NEAR(mean_share(run), 1, 0.03);
        CHECK_EQUAL(run->counters.retransmitted_packets, 0);
    }
}

TEST(static_routing_carries_every_shift_of_a_fat_tree_at_full_rate)
{
    const int shifts[] = {2, 3, 5, 8};
    for (size_t i = 0; i < G_N_ELEMENTS(shifts); i++) {
        g_autoptr(RunResult) run =
            run_shift(16, 16, shifts[i], "topology={kind: fat-tree, k: 4}; fabric.routing=static");
        CHECK_NEAR(mean_share(run), 1, 0.03);
    }
    g_autoptr(RunResult) parallel =
        run_shift(16, 16, 8, TWO_LEAVES(2) "topology.uplinks=8; fabric.routing=static");
    CHECK_NEAR(mean_share(parallel), 1, 0.03);
}

TEST(static_routing_has_one_path_to_a_destination)
{
    g_autoptr(RunResult) run = rig_result("servers.count=8; fabric.routing=static;" TWO_LEAVES(
        4) FLOWS(FLOW(0, 5, "size: 1MB") FLOW(1, 5, "size: 1MB") FLOW(2, 5, "size: 1MB")));
    CHECK_EQUAL(spines_used(run, 4), 1);
}

TEST(spraying_gives_each_path_the_same_number_of_packets)
{
    g_autoptr(RunResult) run =
        rig_result("fabric.routing=spray;" TWO_LEAVES(4) FLOWS(FLOW(0, 1, "size: 400KiB")));
    for (int spine = 0; spine < 4; spine++)
        CHECK_EQUAL(sent_to_spine(run, spine), 25);
}

/* Paths of 300G and 100G carry 400G only if they are loaded 3 to 1. */
TEST(adaptive_routing_loads_paths_by_their_rate)
{
    g_autoptr(RunResult) run = rig_result(
        "fabric.routing=adaptive; until=1ms; topology={kind: custom, switches: [leaf0, leaf1], "
        "links: [[server0, leaf0], [server1, leaf1], {ends: [leaf0, leaf1], rate: 300Gbps}, "
        "{ends: [leaf0, leaf1], rate: 100Gbps}]};" FLOWS(FLOW(0, 1, ENDLESS)));
    CHECK_NEAR(goodput_share(run, 0), 1, 0.01);
}

/* A 10G sender's packets are 3.34 us apart. */
TEST(a_flowlet_moves_only_after_its_gap)
{
    for (int gap_us = 3; gap_us <= 4; gap_us++) {
        g_autoptr(RunResult) run =
            rig_result("fabric={routing: flowlet, flowlet_gap: %dus, rate: 10Gbps};" TWO_LEAVES(4)
                           FLOWS(FLOW(0, 1, "size: 400KiB")),
                       gap_us);
        CHECK_EQUAL(spines_used(run, 4), gap_us == 3 ? 4 : 1);
    }
}
