/* The routes that remain when cables fail. */
#include "sim/base/random.h"
#include "tests/support/test.h"
#include "topologies/route_repair.h"
#include "topologies/routes.h"

enum {
    SWITCHES = 7,
    CABLES = 12,
    FAILURES = 3,
};

/* One NIC on each switch. The first cables are the ones that fail, or are left out. */
static Topology *random_fabric(Arena *arena, uint64_t seed, FailedCable *failed)
{
    Random random = random_stream(seed, "fabric");
    Topology *topology = topology_new(arena, SWITCHES, 1, 1);
    for (DeviceId nic = 0; nic < SWITCHES; nic++)
        topology_connect(topology, nic,
                         topology_add_switch(topology, arena_printf(arena, "s%u", nic)),
                         (Cable){0});
    for (int cable = 0; cable < CABLES; cable++) {
        DeviceId a = random_below(&random, SWITCHES);
        DeviceId b = (a + 1 + random_below(&random, SWITCHES - 1)) % SWITCHES;
        if (cable < FAILURES && !failed)
            continue;
        if (cable < FAILURES)
            failed[cable] = (FailedCable){SWITCHES + a, topology->devices[SWITCHES + a].port_count};
        topology_connect(topology, SWITCHES + a, SWITCHES + b, (Cable){0});
    }
    return topology;
}

/* Four bits for each neighbour: how many cables to it the route uses. */
static uint32_t next_switches(const Routes *routes, DeviceId at, uint32_t group)
{
    const SwitchRoutes *table = routes_at(routes, at);
    NextHops hops = g_array_index(table->hops, NextHops, table->choices[group]);
    uint32_t counts = 0;
    for (uint32_t i = 0; i < hops.count; i++) {
        uint16_t port = g_array_index(table->ports, uint16_t, hops.first + i);
        counts += 1U << 4 * (routes->topology->devices[at].ports[port].peer - SWITCHES);
    }
    return counts;
}

TEST(repaired_routes_are_those_of_a_fabric_built_without_the_cables)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        g_autoptr(Arena) arena = arena_new();
        FailedCable failed[FAILURES];
        const Routes *intact = routes_new(random_fabric(arena, seed, failed));
        const Routes *rebuilt = routes_new(random_fabric(arena, seed, NULL));
        const Routes *repaired = routes_after_failures(intact, arena, failed, FAILURES, true);
        const Routes *pruned = routes_after_failures(intact, arena, failed, FAILURES, false);
        for (uint32_t pair = 0; pair < SWITCHES * SWITCHES; pair++) {
            DeviceId at = SWITCHES + pair / SWITCHES;
            uint32_t group = pair % SWITCHES;
            CHECK_EQUAL(next_switches(repaired, at, group), next_switches(rebuilt, at, group));
            const SwitchRoutes *table = routes_at(repaired, at);
            CHECK_EQUAL(
                next_hops_unreachable(g_array_index(table->hops, NextHops, table->choices[group])),
                routes_connect(intact, at, group) && !routes_connect(rebuilt, at, group));
            for (unsigned shift = 0; shift < 4 * SWITCHES; shift += 4)
                CHECK((next_switches(pruned, at, group) >> shift & 15) <=
                      (next_switches(intact, at, group) >> shift & 15));
        }
    }
}
