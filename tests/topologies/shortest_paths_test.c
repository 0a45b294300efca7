/* Every switch's route to every group, against distances that are worked out afresh. */
#include "tests/support/study_runs.h"
#include "tests/support/test.h"

enum {
    FAR = 1000
};

static int *distances_to(const Topology *topology, DeviceId edge)
{
    int *distances = g_new(int, topology->device_count);
    for (DeviceId id = 0; id < topology->device_count; id++)
        distances[id] = id == edge ? 0 : FAR;
    for (bool changed = true; changed;) {
        changed = false;
        for (DeviceId id = topology->nic_count; id < topology->device_count; id++) {
            for (uint32_t port = 0; port < topology->devices[id].port_count; port++) {
                int through = distances[topology->devices[id].ports[port].peer] + 1;
                changed |= through < distances[id];
                distances[id] = MIN(distances[id], through);
            }
        }
    }
    return distances;
}

static bool takes_all_shortest(const Scenario *scenario, DeviceId at, uint32_t group,
                               const int *distances)
{
    const SwitchRoutes *table = routes_at(scenario->routes, at);
    NextHops hops = g_array_index(table->hops, NextHops, table->choices[group]);
    const Device *device = &scenario->topology->devices[at];
    uint32_t count = 0;
    for (uint32_t port = 0; port < device->port_count; port++)
        if (distances[device->ports[port].peer] < distances[at] &&
            (count == hops.count ||
             g_array_index(table->ports, uint16_t, hops.first + count++) != port))
            return false;
    return count == hops.count;
}

static void check_routes(const char *text)
{
    g_autoptr(Study) study = load_study("%s\n" ONE_FLOW_JOB, text);
    g_autoptr(Scenario) scenario = study_scenario(study, 0);
    const Topology *topology = scenario->topology;
    unsigned wrong = 0;
    for (uint32_t group = 0; group < scenario->routes->shared_groups; group++) {
        g_autofree int *distances = distances_to(topology, scenario->routes->edges[group]);
        for (DeviceId at = topology->nic_count; at < topology->device_count; at++)
            wrong += !takes_all_shortest(scenario, at, group, distances);
    }
    CHECK_THAT(wrong == 0, "%u wrong routes in %s", wrong, text);
}

TEST(built_topologies_route_over_all_shortest_paths)
{
    check_routes(IDEAL_HOSTS(54) "topology: {kind: fat-tree, k: 6}");
    check_routes(IDEAL_HOSTS(24) "topology: {kind: leaf-spine, leaves: 4, spines: 3}");
}

/* With so few spines, many leaves have the same ones. */
TEST(random_topologies_route_over_all_shortest_paths)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 30; round++) {
        g_autoptr(GString) text = g_string_new(
            IDEAL_HOSTS(7) "topology: {kind: custom, switches: [s0, s1, s2, l0, l1, "
                           "l2, l3, l4, l5], links: [[s0, s1], [s1, s2], [server6, s2]");
        for (int leaf = 0; leaf < 6; leaf++) {
            g_string_append_printf(text, ", [server%d, l%d]", leaf, leaf);
            for (int cables = g_rand_int_range(random, 1, 3); cables > 0; cables--)
                g_string_append_printf(text, ", [l%d, s%d]", leaf, g_rand_int_range(random, 0, 3));
        }
        check_routes(g_string_append(text, "]}")->str);
    }
}
