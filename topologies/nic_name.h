/* The name by which a host's drivers, and so its operator and NCCL, know a NIC. */
#pragma once

#include "sim/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *text;   /* as it was written: "mlx5_0", "mlx5_0:2", or "mlx5_0+mlx5_1" if fused */
    const char *device; /* the same, without the port */
    uint32_t port;
} NicName;

/* Whether the text could be the name of an RDMA device, or its beginning. */
bool nic_name_is_device(const char *text);

/* False if the text is no such name. The name's texts live in `arena`. */
bool nic_name_parse(Arena *arena, const char *text, NicName *name);

/* Whether the device, or one that is fused into it, has that name or else begins with it. */
bool nic_name_matches(const NicName *self, const char *device, bool is_whole_name);
