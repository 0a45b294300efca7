#include "tests/support/simulate.h"
#include "tests/support/test.h"

/* Published pairs of H100 servers reach the same large-size bandwidth on either fabric. */
TEST(two_servers_are_as_fast_on_roce_as_on_infiniband)
{
    const char *const types[] = {"infiniband", "roce"};
    double busbw_GBps[2];
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        g_autoptr(RunResult) run = simulate("servers: {preset: hgx-h100, count: 2}\n"
                                            "fabric: {type: %s}\n"
                                            "jobs: {a: {collective: all_reduce, size: 1GiB}}\n",
                                            types[i]);
        busbw_GBps[i] = job_of(run, 0)->busbw_GBps;
    }
    CHECK_NEAR(busbw_GBps[1], busbw_GBps[0], 0.03);
}
