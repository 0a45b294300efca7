#include "topologies/server_graph.h"

static PartId add_parts(ServerGraph *self, PartKind kind, int64_t count)
{
    PartId first = self->parts->len;
    for (int64_t i = 0; i < count; i++)
        g_array_append_val(self->parts, kind);
    return first;
}

static void join(ServerGraph *self, PartId a, PartId b, BusKind kind, const BusSettings *bus)
{
    BitsPerSecond rate = bus->rate / (1 + bus->overhead);
    ServerLink links[] = {{a, b, kind, rate, bus->latency}, {b, a, kind, rate, bus->latency}};
    g_array_append_vals(self->links, links, 2);
}

/* Spreads `count` parts from `first` over `holders` parts from `first_holder`, in order. */
static void hang(ServerGraph *self, PartId first, int64_t count, PartId first_holder,
                 int64_t holders, BusKind kind, const BusSettings *bus)
{
    for (int64_t i = 0; i < count; i++)
        join(self, first + (PartId)i, first_holder + (PartId)(i * holders / count), kind, bus);
}

static void add_pcie_tree(ServerGraph *self, const PcieSettings *pcie)
{
    int64_t switch_count = MIN(pcie->switches, self->gpu_count);
    PartId switches = add_parts(self, PART_PCIE_SWITCH, switch_count);
    PartId cpus = add_parts(self, PART_CPU, pcie->sockets);
    hang(self, 0, self->gpu_count, switches, switch_count, BUS_PCIE, &pcie->link);
    hang(self, self->gpu_count, self->nic_count, switches, switch_count, BUS_PCIE, &pcie->link);
    hang(self, switches, switch_count, cpus, pcie->sockets, BUS_PCIE, &pcie->link);
    BusSettings socket = {.rate = pcie->socket_rate, .latency = pcie->link.latency};
    for (PartId a = cpus; a < self->parts->len; a++)
        for (PartId b = a + 1; b < self->parts->len; b++)
            join(self, a, b, BUS_SOCKET, &socket);
}

static PathClass class_of_step(const ServerGraph *self, const ServerLink *link)
{
    if (link->kind == BUS_NVLINK)
        return PATH_NVL;
    if (link->kind == BUS_SOCKET)
        return PATH_SYS;
    return g_array_index(self->parts, PartKind, link->to) == PART_CPU ? PATH_PHB : PATH_PIX;
}

static bool is_better(const ServerPath *path, const ServerPath *known)
{
    return known->link_count == 0 || path->class < known->class ||
           (path->class == known->class && path->link_count < known->link_count);
}

/* The nearest class wins, then the fewest links. No path leads through a GPU or a NIC. */
static void find_paths_from(ServerGraph *self, PartId source)
{
    PartId endpoints = self->gpu_count + self->nic_count;
    g_autofree ServerPath *best = g_new0(ServerPath, self->parts->len);
    for (bool improved = true; improved;) {
        improved = false;
        for (guint i = 0; i < self->links->len; i++) {
            const ServerLink *link = server_link(self, i);
            ServerPath path = best[link->from];
            bool can_leave = link->from == source || (link->from >= endpoints && path.link_count);
            if (!can_leave || link->to == source)
                continue;
            path.links[path.link_count++] = (uint16_t)i;
            path.class = MAX(path.class, class_of_step(self, link));
            if (is_better(&path, &best[link->to])) {
                best[link->to] = path;
                improved = true;
            }
        }
    }
    for (PartId to = 0; to < endpoints; to++)
        self->paths[source * endpoints + to] = best[to];
}

ServerGraph *server_graph_new(Arena *arena, const ServerSettings *settings)
{
    ServerGraph *self = arena_array(arena, ServerGraph, 1);
    self->gpu_count = (uint32_t)settings->gpus;
    self->nic_count = (uint32_t)settings->nics;
    self->parts = arena_new_array(arena, sizeof(PartKind));
    self->links = arena_new_array(arena, sizeof(ServerLink));
    add_parts(self, PART_GPU, settings->gpus);
    add_parts(self, PART_NIC, settings->nics);
    PartId endpoints = self->parts->len;
    if (settings->nvlink.enabled)
        hang(self, 0, settings->gpus, add_parts(self, PART_NVSWITCH, 1), 1, BUS_NVLINK,
             &settings->nvlink);
    if (settings->pcie.link.enabled)
        add_pcie_tree(self, &settings->pcie);
    self->paths = arena_array(arena, ServerPath, endpoints * endpoints);
    for (PartId source = 0; source < endpoints; source++)
        find_paths_from(self, source);
    return self;
}

uint32_t server_nearest_gpu(const ServerGraph *self, uint32_t nic)
{
    uint32_t first = nic * self->gpu_count / self->nic_count;
    uint32_t nearest = first;
    for (uint32_t i = 1; i < self->gpu_count; i++) {
        uint32_t gpu = (first + i) % self->gpu_count;
        if (server_nic_distance(self, gpu, nic) < server_nic_distance(self, nearest, nic))
            nearest = gpu;
    }
    return nearest;
}
