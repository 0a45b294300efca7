/* Gives a device a fault. The fault changes one local behaviour; what follows is up to the fabric.
 */
#pragma once

#include "models/faults/fault_settings.h"
#include "models/port/port.h"

/* For a NIC's fault, `port` is the NIC's; for a cable's, it is one of the two sending ends. */
void fault_apply(const FaultSettings *fault, Port *port, bool of_switch, Random random);
