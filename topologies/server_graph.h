/* The inside of a server: GPUs, NICs, switches and CPUs, and the paths between them. */
#pragma once

#include "sim/base/arena.h"
#include "topologies/server_settings.h"

typedef enum {
    PART_GPU,
    PART_NIC,
    PART_NVSWITCH,
    PART_PCIE_SWITCH,
    PART_CPU,
} PartKind;

/* GPUs come first, then NICs, then the rest. */
typedef uint32_t PartId;

typedef enum {
    BUS_NVLINK,
    BUS_PCIE,
    BUS_SOCKET,
} BusKind;

/* One direction of a link. */
typedef struct {
    PartId from;
    PartId to;
    BusKind kind;
    BitsPerSecond rate; /* of payload */
    SimTime latency;
} ServerLink;

/* NCCL's classes of distance, nearest first. */
typedef enum {
    PATH_LOC, /* the same device, or no cost */
    PATH_NVL,
    PATH_PIX, /* one PCIe switch */
    PATH_PHB, /* through a CPU */
    PATH_SYS, /* across sockets */
} PathClass;

enum {
    MOST_PATH_LINKS = 16
};

typedef struct {
    PathClass class;
    uint32_t link_count;
    uint16_t links[MOST_PATH_LINKS];
} ServerPath;

typedef struct {
    uint32_t gpu_count;
    uint32_t nic_count;
    GArray *parts;     /* PartKind */
    GArray *links;     /* ServerLink */
    ServerPath *paths; /* between any two GPUs or NICs */
} ServerGraph;

/* Lives in `arena`. */
ServerGraph *server_graph_new(Arena *arena, const ServerSettings *settings);

static inline PartId server_nic_part(const ServerGraph *self, uint32_t nic)
{
    return self->gpu_count + nic;
}

static inline const ServerLink *server_link(const ServerGraph *self, uint32_t link)
{
    return &g_array_index(self->links, ServerLink, link);
}

static inline const ServerPath *server_path(const ServerGraph *self, PartId from, PartId to)
{
    return &self->paths[from * (self->gpu_count + self->nic_count) + to];
}

static inline PathClass server_nic_distance(const ServerGraph *self, uint32_t gpu, uint32_t nic)
{
    return server_path(self, gpu, server_nic_part(self, nic))->class;
}

/* Equally near GPUs take turns, so that several NICs do not all pick the same one. */
uint32_t server_nearest_gpu(const ServerGraph *self, uint32_t nic);
