#include "tests/support/random_fabric.h"

#include <glib.h>
#include <stdbool.h>

static int between(GRand *random, int least, int most)
{
    return g_rand_int_range(random, least, most + 1);
}

static void add_devices(GString *text, GRand *random)
{
    int kind = between(random, 0, 3);
    g_string_append_printf(text,
                           "fabric: {type: %s, rate: 400Gbps, delay: %dns}\n"
                           "nic: {preset: ideal, congestion_control: none}\n"
                           "switch: {preset: ideal, service_order: %s, ",
                           kind == 0 ? "infiniband" : "roce", 100 * between(random, 1, 8),
                           g_rand_boolean(random) ? "fifo" : "round-robin");
    if (kind == 0)
        g_string_append(text, "hoq_lifetime: off}\n");
    else if (kind == 1)
        g_string_append_printf(text, "pfc: {xoff: %dKB}}\n", 20 * between(random, 2, 10));
    else
        g_string_append_printf(text, "buffer: %dMB, pfc: {xoff: dynamic, alpha: 1/%d}}\n",
                               between(random, 2, 3), 1 << between(random, 1, 4));
}

/* Server n is on switch n modulo their number. */
static void add_topology(GString *text, GRand *random, int switches, int servers)
{
    g_string_append_printf(text, "servers: {preset: host, count: %d}\n", servers);
    g_string_append(text, "topology: {kind: custom, switches: [");
    for (int i = 0; i < switches; i++)
        g_string_append_printf(text, "s%d, ", i);
    g_string_append(text, "], links: [");
    for (int i = 0; i < switches; i++)
        g_string_append_printf(text, "[s%d, s%d], ", i, (i + 1) % switches);
    for (int i = 2; i < switches - 1; i++)
        if (between(random, 0, 2) == 0)
            g_string_append_printf(text, "[s0, s%d], ", i);
    /* A slow cable makes long pauses that are no deadlock. */
    for (int i = 0; i < servers; i++)
        g_string_append_printf(text, "{ends: [server%d, s%d], rate: %dGbps}, ", i, i % switches,
                               between(random, 0, 7) ? 400 : 10);
    g_string_append(text, "]}\n");
}

static void add_flow(GString *text, GRand *random, int switches, int servers, int from,
                     bool detours)
{
    int hops = between(random, 2, switches - 1);
    int to = (from + hops + switches * between(random, 0, 2)) % servers;
    g_string_append_printf(text, "{from: server%d, to: server%d, size: %dKB, start: %dus", from, to,
                           100 * between(random, 5, 25), between(random, 0, 10));
    for (int hop = 0; detours && hop <= hops; hop++)
        g_string_append_printf(text, "%ss%d%s", hop ? ", " : ", path: [", (from + hop) % switches,
                               hop == hops ? "]" : "");
    g_string_append(text, "}, ");
}

char *random_lossless_fabric(uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GString *text = g_string_new(NULL);
    int switches = between(random, 3, 5);
    int servers = switches * between(random, 2, 3);
    int detours_in_four = 2 * between(random, 0, 2);
    g_string_append_printf(text, "seed: %u\n", seed);
    add_devices(text, random);
    add_topology(text, random, switches, servers);
    g_string_append(text, "jobs:\n");
    for (int job = 0; job < 2; job++) {
        g_string_append_printf(text, "  job%d: {flows: [", job);
        for (int from = job; from < servers; from += 2)
            add_flow(text, random, switches, servers, from,
                     between(random, 0, 3) < detours_in_four);
        g_string_append(text, "]}\n");
    }
    return g_string_free(text, FALSE);
}
