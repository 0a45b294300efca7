/* Incasts against the mean flow times, in us, that the ns-3 model of HPCC's authors gave
 * (alibaba-edu/High-Precision-Congestion-Control at 9f4be2a9ead8), with its parameters. */
#include "tests/support/rig.h"
#include "tests/support/test.h"

static const char DCQCN[] =
    "nic.congestion_control=dcqcn; switch.ecn={kmin: 400KB, kmax: 1600KB, pmax: 20%};"
    "nic.dcqcn={g: 1/256, initial_alpha: 1, alpha_period: 1us, cut_period: 4us, "
    "increase_period: 300us, recovery_steps: 1, additive_step: 20Mbps, hyper_step: 200Mbps, "
    "min_rate: 1Gbps, increase_bytes: off, cnp_interval: 0, release: false}";

/* Which packets are marked moves a 2 to 1 incast by over 10%, so this takes the mean of many seeds.
 * Times are scaled to that model's packets, which have 48 bytes of overhead in place of 82. */
static double mean_flow_us(unsigned senders, const char *more)
{
    unsigned seeds = MAX(64 / senders, 4);
    double sum = 0;
    for (unsigned seed = 1; seed <= seeds; seed++) {
        g_autoptr(RunResult) run = rig_result(
            "seed=%u; servers.count=%u; fabric.rate=100Gbps; switch.buffer=32MiB;" INCAST(
                "size: 10MB") "%s",
            seed, senders + 1, more);
        CHECK_EQUAL(run->counters.drops, 0);
        for (guint i = 0; i < senders; i++)
            sum += flow_of(run, i)->time_us;
    }
    return sum / (senders * seeds) * (FULL_PAYLOAD + 48) / FULL_WIRE;
}

TEST(incasts_with_pfc_alone_match_ns3)
{
    CHECK_NEAR(mean_flow_us(1, ""), 812.4, 0.1);
    CHECK_NEAR(mean_flow_us(2, ""), 1620.5, 0.1);
    CHECK_NEAR(mean_flow_us(8, ""), 6463, 0.1);
    CHECK_NEAR(mean_flow_us(32, ""), 25837, 0.1);
}

TEST(incasts_with_dcqcn_match_ns3)
{
    CHECK_NEAR(mean_flow_us(1, DCQCN), 812.4, 0.1);
    CHECK_NEAR(mean_flow_us(2, DCQCN), 1728, 0.1);
    CHECK_NEAR(mean_flow_us(8, DCQCN), 7294, 0.1);
    CHECK_NEAR(mean_flow_us(32, DCQCN), 26175, 0.1);
}
