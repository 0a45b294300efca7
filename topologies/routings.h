/* The values of `fabric.routing`. ECMP is built into the switch, and each of the others is a
 * PathChoiceOps: see models/switch/path_choice.h. */
#pragma once

#include <stdbool.h>

#include "sim/base/rows.h"

/* The last column is whether a connection's packets may take several paths. */
#define ROUTINGS(ROW)                                             \
    ROW(ROUTING_ADAPTIVE, "adaptive", ADAPTIVE_PATH_CHOICE, true) \
    ROW(ROUTING_SPRAY, "spray", SPRAY_PATH_CHOICE, true)          \
    ROW(ROUTING_FLOWLET, "flowlet", FLOWLET_PATH_CHOICE, true)    \
    ROW(ROUTING_STATIC, "static", STATIC_PATH_CHOICE, false)

typedef enum {
    ROUTING_ECMP,
    ROUTINGS(ROW_CONSTANT)
} Routing;

static inline bool routing_reorders(Routing routing)
{
    static const bool REORDERS[] = {[ROUTING_ECMP] = false, ROUTINGS(ROW_TRAIT)};
    return REORDERS[routing];
}
