#include "topologies/routes.h"

#include <stdlib.h>
#include <string.h>

enum {
    UNREACHED = UINT16_MAX
};

static uint32_t switch_count(const Routes *self)
{
    return self->topology->device_count - self->topology->nic_count;
}

static void routes_clear(void *data)
{
    Routes *self = data;
    for (uint32_t i = 0; i < switch_count(self); i++) {
        g_free(self->switches[i].choices);
        g_array_unref(self->switches[i].hops);
        g_array_unref(self->switches[i].ports);
    }
    g_array_unref(self->origins);
}

/* Searches from the newest set, since neighbouring groups mostly share theirs. */
static uint16_t intern_ports(SwitchRoutes *routes, const uint16_t *ports, uint32_t count)
{
    if (count == 0)
        return 0;
    for (guint i = routes->hops->len; i-- > 1;) {
        NextHops hops = g_array_index(routes->hops, NextHops, i);
        if (hops.count != count)
            continue;
        const uint16_t *known = &g_array_index(routes->ports, uint16_t, hops.first);
        if (known[0] == ports[0] && memcmp(known, ports, count * sizeof *ports) == 0)
            return (uint16_t)i;
    }
    NextHops hops = {routes->ports->len, count};
    g_array_append_vals(routes->ports, ports, count);
    g_array_append_val(routes->hops, hops);
    return (uint16_t)(routes->hops->len - 1);
}

typedef struct {
    uint16_t *distances; /* by device */
    DeviceId *queue;
    uint16_t *ports;
} Search;

/* Breadth first from the group's switch: on reaching a switch, all nearer ones are known. */
static void route_group(Routes *self, uint32_t group, DeviceId edge, Search *search)
{
    const Topology *topology = self->topology;
    uint16_t *distances = search->distances;
    memset(distances + topology->nic_count, 0xff, switch_count(self) * sizeof *distances);
    distances[edge] = 0;
    search->queue[0] = edge;
    for (uint32_t head = 0, tail = 1; head < tail; head++) {
        DeviceId here = search->queue[head];
        const Device *device = &topology->devices[here];
        uint32_t count = 0;
        for (uint32_t port = 0; port < device->port_count; port++) {
            DeviceId peer = device->ports[port].peer;
            if (topology_is_nic(topology, peer))
                continue;
            if (distances[peer] == UNREACHED) {
                distances[peer] = distances[here] + 1;
                search->queue[tail++] = peer;
            } else if (distances[peer] < distances[here]) {
                search->ports[count++] = (uint16_t)port;
            }
        }
        SwitchRoutes *routes = &self->switches[here - topology->nic_count];
        routes->choices[group] = intern_ports(routes, search->ports, count);
    }
}

/* The switches that a switch's cables lead to, port by port. */
static GBytes *list_neighbours(const Topology *topology, DeviceId id)
{
    const Device *device = &topology->devices[id];
    DeviceId *peers = g_new(DeviceId, device->port_count);
    size_t count = 0;
    for (uint32_t port = 0; port < device->port_count; port++)
        if (!topology_is_nic(topology, device->ports[port].peer))
            peers[count++] = device->ports[port].peer;
    return g_bytes_new_take(peers, count * sizeof *peers);
}

/* Over its cables to `peer`, or to any switch if that is itself. */
static void route_directly(Routes *self, uint32_t group, DeviceId at, DeviceId peer, Search *search)
{
    const Topology *topology = self->topology;
    const Device *device = &topology->devices[at];
    uint32_t count = 0;
    for (uint32_t port = 0; port < device->port_count; port++) {
        DeviceId far = device->ports[port].peer;
        if (peer == at ? !topology_is_nic(topology, far) : far == peer)
            search->ports[count++] = (uint16_t)port;
    }
    SwitchRoutes *routes = &self->switches[at - topology->nic_count];
    routes->choices[group] = intern_ports(routes, search->ports, count);
}

/* Two switches with the same neighbours, as the leaves of a pod are, are equally far from all
 * others. So the routes to them differ only at the two and at those neighbours. */
static void route_like_twin(Routes *self, uint32_t group, uint32_t twin, Search *search)
{
    const Topology *topology = self->topology;
    DeviceId edge = self->edges[group];
    for (uint32_t i = 0; i < switch_count(self); i++)
        self->switches[i].choices[group] = self->switches[i].choices[twin];
    self->switches[edge - topology->nic_count].choices[group] = 0;
    route_directly(self, group, self->edges[twin], self->edges[twin], search);
    const Device *device = &topology->devices[edge];
    for (uint32_t port = 0; port < device->port_count; port++)
        if (!topology_is_nic(topology, device->ports[port].peer))
            route_directly(self, group, device->ports[port].peer, edge, search);
}

static void route_groups(Routes *self, Search *search)
{
    g_autoptr(GHashTable) searched = /* the neighbours of a group's switch, to the group */
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (uint32_t group = 0; group < self->group_count; group++) {
        g_autoptr(GBytes) neighbours = list_neighbours(self->topology, self->edges[group]);
        void *twin = NULL;
        if (g_hash_table_lookup_extended(searched, neighbours, NULL, &twin)) {
            route_like_twin(self, group, GPOINTER_TO_UINT(twin), search);
        } else {
            route_group(self, group, self->edges[group], search);
            g_hash_table_insert(searched, g_steal_pointer(&neighbours), GUINT_TO_POINTER(group));
        }
    }
}

static void find_islands(Routes *self, DeviceId *queue)
{
    const Topology *topology = self->topology;
    for (DeviceId start = 0; start < topology->device_count; start++) {
        if (self->islands[start])
            continue;
        self->islands[start] = start + 1;
        queue[0] = start;
        for (uint32_t head = 0, tail = 1; head < tail; head++) {
            const Device *device = &topology->devices[queue[head]];
            for (uint32_t port = 0; port < device->port_count; port++) {
                DeviceId peer = device->ports[port].peer;
                if (!self->islands[peer]) {
                    self->islands[peer] = start + 1;
                    queue[tail++] = peer;
                }
            }
        }
    }
}

/* Returns the switch of each group. */
static DeviceId *assign_addresses(Routes *self)
{
    const Topology *topology = self->topology;
    DeviceId *edges = arena_array(topology->arena, DeviceId, switch_count(self) + 1);
    for (DeviceId id = topology->nic_count; id < topology->device_count; id++) {
        const Device *device = &topology->devices[id];
        bool serves_nics = false;
        for (uint32_t port = 0; port < device->port_count; port++) {
            DeviceId peer = device->ports[port].peer;
            if (topology_is_nic(topology, peer)) {
                self->addresses[peer] = (Address){self->group_count, (uint16_t)port};
                serves_nics = true;
            }
        }
        if (serves_nics)
            edges[self->group_count++] = id;
    }
    return edges;
}

Routes *routes_new(const Topology *topology)
{
    Arena *arena = topology->arena;
    Routes *self = arena_array(arena, Routes, 1);
    self->topology = topology;
    self->switches = arena_array(arena, SwitchRoutes, switch_count(self));
    self->addresses = arena_array(arena, Address, topology->nic_count);
    self->islands = arena_array(arena, uint32_t, topology->device_count);
    self->edges = assign_addresses(self);
    self->origins = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t group = 0; group < self->group_count; group++)
        g_array_append_val(self->origins, group);
    self->shared_groups = self->group_count;
    self->group_capacity = self->group_count + 1;
    for (uint32_t i = 0; i < switch_count(self); i++) {
        self->switches[i] = (SwitchRoutes){g_new0(uint16_t, self->group_capacity),
                                           g_array_new(FALSE, TRUE, sizeof(NextHops)),
                                           g_array_new(FALSE, FALSE, sizeof(uint16_t))};
        g_array_set_size(self->switches[i].hops, 1);
    }

    g_autoptr(Arena) scratch = arena_new();
    Search search = {arena_array(scratch, uint16_t, topology->device_count),
                     arena_array(scratch, DeviceId, topology->device_count),
                     arena_array(scratch, uint16_t, MOST_PORTS_PER_SWITCH)};
    route_groups(self, &search);
    find_islands(self, search.queue);
    return arena_adopt(arena, self, routes_clear);
}

uint32_t routes_add_local_group(Routes *self)
{
    bool grows = self->group_count == self->group_capacity;
    self->group_capacity *= grows ? 2 : 1;
    for (uint32_t i = 0; i < switch_count(self); i++) {
        SwitchRoutes *routes = &self->switches[i];
        if (grows)
            routes->choices = g_renew(uint16_t, routes->choices, self->group_capacity);
        routes->choices[self->group_count] = 0;
    }
    g_array_append_val(self->origins, self->group_count);
    return self->group_count++;
}

Address routes_add_address(Routes *self, DeviceId nic)
{
    Address address = self->addresses[nic];
    uint32_t group = routes_add_local_group(self);
    for (uint32_t i = 0; i < switch_count(self); i++)
        self->switches[i].choices[group] = self->switches[i].choices[address.group];
    uint32_t *origins = &g_array_index(self->origins, uint32_t, 0);
    origins[group] = origins[address.group];
    address.group = group;
    return address;
}

Address routes_single_out(Routes *self, DeviceId nic)
{
    if (self->addresses[nic].group < self->shared_groups)
        self->addresses[nic] = routes_add_address(self, nic);
    return self->addresses[nic];
}

bool routes_redirect(Routes *self, Address address, DeviceId at, DeviceId via)
{
    const Device *device = &self->topology->devices[at];
    g_autofree uint16_t *ports = g_new(uint16_t, device->port_count + 1);
    uint32_t count = 0;
    for (uint32_t port = 0; port < device->port_count; port++)
        if (device->ports[port].peer == via)
            ports[count++] = (uint16_t)port;
    SwitchRoutes *routes = &self->switches[at - self->topology->nic_count];
    if (count > 0)
        routes->choices[address.group] = intern_ports(routes, ports, count);
    return count > 0;
}

typedef struct {
    const Routes *intact;
    Routes *routes;
    Arena *arena;
    bool detours;
    bool **failed;    /* by device, then port; NULL for a device with all its cables */
    GArray *stricken; /* DeviceId: the switches that have lost a cable */
    Search search;
} Repair;

static bool has_failed(const Repair *self, DeviceId device, uint32_t port)
{
    return self->failed[device] && self->failed[device][port];
}

static NextHops hops_of(const Routes *self, DeviceId at, uint32_t group)
{
    const SwitchRoutes *table = routes_at(self, at);
    return g_array_index(table->hops, NextHops, table->choices[group]);
}

static const uint16_t *ports_of(const Routes *self, DeviceId at, NextHops hops)
{
    return hops.count ? &g_array_index(routes_at(self, at)->ports, uint16_t, hops.first) : NULL;
}

static GArray *copy_into(Arena *arena, GArray *array)
{
    GArray *copy = arena_new_array(arena, g_array_get_element_size(array));
    return g_array_append_vals(copy, array->data, array->len);
}

/* Copies the switch's table on its first change; the mark of no route follows the intact sets. */
static SwitchRoutes *own_table(Repair *self, DeviceId at)
{
    SwitchRoutes *table = &self->routes->switches[at - self->intact->topology->nic_count];
    const SwitchRoutes *intact = routes_at(self->intact, at);
    if (table->choices == intact->choices) {
        *table = (SwitchRoutes){arena_array(self->arena, uint16_t, self->intact->group_count),
                                copy_into(self->arena, intact->hops),
                                copy_into(self->arena, intact->ports)};
        memcpy(table->choices, intact->choices, self->intact->group_count * sizeof(uint16_t));
        NextHops none = {NO_ROUTE, 0};
        g_array_append_val(table->hops, none);
    }
    return table;
}

/* To the first `count` of the search's ports; with none, there is no route. */
static void set_route(Repair *self, DeviceId at, uint32_t group, uint32_t count)
{
    const uint16_t *ports = self->search.ports;
    NextHops now = hops_of(self->routes, at, group);
    if (count > 0 && now.count == count &&
        memcmp(ports_of(self->routes, at, now), ports, count * sizeof *ports) == 0)
        return;
    SwitchRoutes *table = own_table(self, at);
    table->choices[group] = count ? intern_ports(table, ports, count)
                                  : (uint16_t)routes_at(self->intact, at)->hops->len;
}

/* Puts the intact route's working ports in the search, and returns how many there are. */
static uint32_t surviving_ports(Repair *self, DeviceId at, uint32_t group)
{
    NextHops hops = hops_of(self->intact, at, group);
    const uint16_t *ports = ports_of(self->intact, at, hops);
    uint32_t count = 0;
    for (uint32_t i = 0; i < hops.count; i++)
        if (!has_failed(self, at, ports[i]))
            self->search.ports[count++] = ports[i];
    return count;
}

/* Takes the failed cables out of the group's routes. Returns false if one is left with none. */
static bool prune_group(Repair *self, uint32_t group)
{
    bool whole = true;
    for (guint i = 0; i < self->stricken->len; i++) {
        DeviceId at = g_array_index(self->stricken, DeviceId, i);
        uint32_t count = surviving_ports(self, at, group);
        if (count < hops_of(self->intact, at, group).count) {
            set_route(self, at, group, count);
            whole = whole && count > 0;
        }
    }
    return whole;
}

static int compare_ports(const void *a, const void *b)
{
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

static bool may_send(const Repair *self, DeviceId at, uint16_t port, uint32_t group)
{
    if (self->detours)
        return true;
    NextHops hops = hops_of(self->intact, at, group);
    return hops.count &&
           bsearch(&port, ports_of(self->intact, at, hops), hops.count, sizeof port, compare_ports);
}

/* As route_group(), over the cables that may still be used. */
static void reroute_group(Repair *self, uint32_t group)
{
    const Topology *topology = self->intact->topology;
    Search *search = &self->search;
    uint16_t *distances = search->distances;
    memset(distances + topology->nic_count, 0xff, switch_count(self->intact) * sizeof *distances);
    search->queue[0] = self->intact->edges[group];
    distances[search->queue[0]] = 0;
    for (uint32_t head = 0, tail = 1; head < tail; head++) {
        DeviceId here = search->queue[head];
        const Device *device = &topology->devices[here];
        uint32_t count = 0;
        for (uint32_t port = 0; port < device->port_count; port++) {
            const Attachment *far = &device->ports[port];
            if (topology_is_nic(topology, far->peer) || has_failed(self, here, port))
                continue;
            if (distances[far->peer] < distances[here]) {
                search->ports[count++] = (uint16_t)port;
            } else if (distances[far->peer] == UNREACHED &&
                       may_send(self, far->peer, (uint16_t)far->peer_port, group)) {
                distances[far->peer] = distances[here] + 1;
                search->queue[tail++] = far->peer;
            }
        }
        if (head > 0)
            set_route(self, here, group, count);
    }
    for (DeviceId at = topology->nic_count; at < topology->device_count; at++)
        if (distances[at] == UNREACHED && hops_of(self->intact, at, group).count > 0)
            set_route(self, at, group, 0);
}

static bool is_written(const Routes *intact, DeviceId at, uint32_t group, uint32_t origin)
{
    return routes_at(intact, at)->choices[group] != routes_at(intact, at)->choices[origin];
}

/* For a group with routes of its own, once the shared group `origin` is repaired. */
static void repair_own_group(Repair *self, uint32_t group, uint32_t origin, bool is_path)
{
    const Topology *topology = self->intact->topology;
    bool abandoned = false;
    for (guint i = 0; is_path && i < self->stricken->len; i++) {
        DeviceId at = g_array_index(self->stricken, DeviceId, i);
        abandoned = abandoned || (hops_of(self->intact, at, group).count > 0 &&
                                  surviving_ports(self, at, group) == 0);
    }
    for (DeviceId at = topology->nic_count; at < topology->device_count; at++) {
        bool written = is_written(self->intact, at, group, origin);
        uint32_t count = written && !abandoned ? surviving_ports(self, at, group) : 0;
        uint16_t shared = routes_at(self->routes, at)->choices[origin];
        if (count > 0)
            set_route(self, at, group, count);
        else if (routes_at(self->routes, at)->choices[group] != shared)
            own_table(self, at)->choices[group] = shared;
    }
}

static void mark_failed(Repair *self, Arena *scratch, DeviceId device, uint32_t port)
{
    const Topology *topology = self->intact->topology;
    if (!self->failed[device]) {
        self->failed[device] = arena_array(scratch, bool, topology->devices[device].port_count);
        if (!topology_is_nic(topology, device))
            g_array_append_val(self->stricken, device);
    }
    self->failed[device][port] = true;
}

Routes *routes_after_failures(const Routes *intact, Arena *arena, const FailedCable *cables,
                              size_t count, bool detours)
{
    const Topology *topology = intact->topology;
    Routes *routes = arena_array(arena, Routes, 1);
    *routes = *intact;
    routes->switches = arena_array(arena, SwitchRoutes, switch_count(intact));
    for (uint32_t i = 0; i < switch_count(intact); i++)
        routes->switches[i] = intact->switches[i];

    g_autoptr(Arena) scratch = arena_new();
    Repair repair = {intact,
                     routes,
                     arena,
                     detours,
                     arena_array(scratch, bool *, topology->device_count),
                     arena_new_array(scratch, sizeof(DeviceId)),
                     {arena_array(scratch, uint16_t, topology->device_count),
                      arena_array(scratch, DeviceId, topology->device_count),
                      arena_array(scratch, uint16_t, MOST_PORTS_PER_SWITCH)}};
    for (const FailedCable *cable = cables; cable < cables + count; cable++) {
        const Attachment *far = &topology->devices[cable->device].ports[cable->port];
        mark_failed(&repair, scratch, cable->device, cable->port);
        mark_failed(&repair, scratch, far->peer, far->peer_port);
    }
    bool *is_of_nic = arena_array(scratch, bool, intact->group_count + 1);
    for (DeviceId nic = 0; nic < topology->nic_count; nic++)
        is_of_nic[intact->addresses[nic].group] = true;
    for (uint32_t group = 0; group < intact->group_count; group++) {
        uint32_t origin = g_array_index(intact->origins, uint32_t, group);
        if (origin != group)
            repair_own_group(&repair, group, origin, !is_of_nic[group]);
        else if (!prune_group(&repair, group) && group < intact->shared_groups)
            reroute_group(&repair, group);
    }
    return routes;
}
