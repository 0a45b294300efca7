/* A real NIC's counters, under the simulator's names where it has one. They are only read. */
#pragma once

#include "hardware/verbs_ops.h"

#define SYSFS_DEVICES "/sys/class/infiniband"

/* A name to an int64_t, for whatever the driver has. `sysfs` is SYSFS_DEVICES but in tests. */
GHashTable *nic_counters_read(const char *sysfs, const RdmaPort *port);

/* A floating a{sx} of the counters that grew, or stayed. One that fell was reset, and is left out.
 */
GVariant *nic_counters_change(GHashTable *before, GHashTable *after);
