/* Which of this host's RDMA ports stands for each NIC of a server. */
#pragma once

#include "hardware/verbs_ops.h"

/* NULL on failure. */
const VerbsOps *verbs_load(GError **error);

/* Of the RdmaPorts that are `present`, those in `names` ("mlx5_0,mlx5_1:2") or, if it is empty, the
 * active ones of that kind. Never empty; NULL on failure. */
GArray *ports_choose(const GArray *present, const char *names, bool infiniband, GError **error);

static inline const RdmaPort *port_for_nic(const GArray *chosen, uint32_t nic)
{
    return &g_array_index(chosen, RdmaPort, nic % chosen->len);
}
