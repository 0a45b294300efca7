#include <math.h>

#include "tests/support/infiniband.h"

#define CUT_THROUGH "switch.cut_through=true;"
#define TWO_RATES                                                                         \
    "topology={kind: custom, switches: [a], links: [{ends: [server1, a], rate: %dGbps}, " \
    "{ends: [a, server0], rate: %dGbps}]};"

enum {
    WRITE = FULL_WIRE + 16,
    ACK = 86,
    HEAD = 64
};

TEST(cut_through_saves_all_but_the_head_of_a_frame)
{
    g_autoptr(RunResult) roce = rig_result(CUT_THROUGH ONE_FLOW("size: 4096"));
    CHECK_NEAR(flow_of(roce, 0)->time_us, 4 + (HEAD + WRITE + HEAD + ACK) * 20e-6, 1e-9);
    g_autoptr(RunResult) infiniband = rig_result(INFINIBAND CUT_THROUGH ONE_FLOW("size: 4096"));
    CHECK_NEAR(flow_of(infiniband, 0)->time_us, 4 + (HEAD + IB_FULL_WIRE + 16 + 2 * 30) * 20e-6,
               1e-9);
}

TEST(only_an_output_that_is_no_faster_cuts_through)
{
    g_autoptr(RunResult) down = rig_result(CUT_THROUGH TWO_RATES ONE_FLOW("size: 4096"), 400, 100);
    CHECK_NEAR(flow_of(down, 0)->time_us, 4 + (HEAD + ACK) * 20e-6 + (WRITE + ACK) * 80e-6, 1e-9);
    g_autoptr(RunResult) up = rig_result(CUT_THROUGH TWO_RATES ONE_FLOW("size: 4096"), 100, 400);
    CHECK_NEAR(flow_of(up, 0)->time_us, 4 + (WRITE + ACK) * 80e-6 + (WRITE + HEAD) * 20e-6, 1e-9);
}

TEST(a_frame_arrives_at_the_rate_at_which_it_was_sent)
{
    /* It is on the cable from 0 to 1 us. Its acknowledgement finds the cable sound. */
    const char *sets = CUT_THROUGH ONE_FLOW("size: 4096");
    const char *fault = "kind: link-degrade, target: server1, rate: 100Gbps";
    g_autoptr(RunResult) fast =
        rig_result("%s faults=[{%s, at: 500ns, duration: 1us}]", sets, fault);
    CHECK_NEAR(flow_of(fast, 0)->time_us, 4 + (HEAD + WRITE + HEAD + ACK) * 20e-6, 1e-9);
    g_autoptr(RunResult) slow = rig_result("%s faults=[{%s, duration: 500ns}]", sets, fault);
    CHECK_NEAR(flow_of(slow, 0)->time_us, 4 + WRITE * 80e-6 + (WRITE + HEAD + ACK) * 20e-6, 1e-9);
}

TEST(a_packet_that_waits_for_its_tail_is_granted_once)
{
    g_autoptr(RunResult) run = rig_result(
        INFINIBAND CUT_THROUGH TWO_RATES ONE_FLOW(ENDLESS) "until=2ms; switch.credits=4160", 100,
        400);
    CHECK_NEAR(flow_gbps(run, 0), FULL_PAYLOAD * 8e3 / (2e6 + 4 * IB_FULL_WIRE_PS), 0.005);
}

TEST(a_busy_output_makes_a_packet_wait)
{
    g_autoptr(RunResult) run = rig_result(CUT_THROUGH INCAST("size: 4096") "servers.count=3");
    CHECK_NEAR(fabs(flow_of(run, 0)->time_us - flow_of(run, 1)->time_us), WRITE * 20e-6, 1e-6);
}
