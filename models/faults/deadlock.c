#include "models/faults/deadlock.h"

typedef struct {
    WaitingLane lane;
    uint32_t next_port; /* of the downstream switch, still to be tried */
} Visit;

typedef struct {
    GHashTable *switches; /* the set of them, to tell a switch from a NIC */
    GHashTable *seen;     /* a Lane to its depth on the path plus 1, or to 0 once it is left */
    GArray *path;         /* Visit */
} Search;

static Port *port_of(WaitingLane lane)
{
    return &lane.device->ports[lane.port].port;
}

static void *key_of(WaitingLane lane)
{
    return &port_of(lane)->lanes[lane.priority];
}

static bool is_waiting(WaitingLane lane)
{
    const Port *port = port_of(lane);
    return port->backlog & port->blocked & priority_bit(lane.priority);
}

/* A lane waits for those lanes of the next switch that hold the packets it has sent there. */
static bool next_awaited(const Search *search, Visit *visit, WaitingLane *awaited)
{
    const Port *ingress = port_of(visit->lane)->peer;
    if (!g_hash_table_contains(search->switches, ingress->device))
        return false;
    const Switch *device = ingress->device;
    while (visit->next_port < device->port_count) {
        *awaited = (WaitingLane){device, visit->next_port++, visit->lane.priority};
        if (is_waiting(*awaited) &&
            switch_lane_holds(device, awaited->port, awaited->priority, ingress->index))
            return true;
    }
    return false;
}

static void enter(Search *search, WaitingLane lane)
{
    Visit visit = {lane, 0};
    g_array_append_val(search->path, visit);
    g_hash_table_insert(search->seen, key_of(lane), GUINT_TO_POINTER(search->path->len));
}

static void search_from(Search *search, WaitingLane start, GArray *cycle)
{
    enter(search, start);
    while (search->path->len > 0 && cycle->len == 0) {
        Visit *visit = &g_array_index(search->path, Visit, search->path->len - 1);
        WaitingLane awaited;
        void *depth = NULL;
        if (!next_awaited(search, visit, &awaited)) {
            g_hash_table_insert(search->seen, key_of(visit->lane), NULL);
            g_array_set_size(search->path, search->path->len - 1);
        } else if (!g_hash_table_lookup_extended(search->seen, key_of(awaited), NULL, &depth)) {
            enter(search, awaited);
        } else if (depth) {
            for (guint i = GPOINTER_TO_UINT(depth) - 1; i < search->path->len; i++)
                g_array_append_val(cycle, g_array_index(search->path, Visit, i).lane);
        }
    }
}

GArray *deadlock_find_cycle(const Switch *switches, uint32_t switch_count)
{
    g_autoptr(GHashTable) switch_set = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(Visit));
    Search search = {switch_set, seen, path};
    for (uint32_t i = 0; i < switch_count; i++)
        g_hash_table_add(switch_set, (void *)&switches[i]);

    GArray *cycle = g_array_new(FALSE, FALSE, sizeof(WaitingLane));
    for (const Switch *device = switches; device < switches + switch_count; device++) {
        for (uint32_t i = 0; i < device->port_count * PRIORITY_COUNT && cycle->len == 0; i++) {
            WaitingLane lane = {device, i / PRIORITY_COUNT, i % PRIORITY_COUNT};
            if (is_waiting(lane) && !g_hash_table_contains(seen, key_of(lane)))
                search_from(&search, lane, cycle);
        }
    }
    return cycle;
}
