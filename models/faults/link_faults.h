/* Takes one end of a cable down and up, and changes its rate. Each end follows the same timetable
 * in its own partition, so neither has to tell the other. */
#pragma once

#include "models/faults/fault_settings.h"
#include "models/port/port.h"

/* Once the port is connected. `fault` is borrowed, and either cuts the cable or degrades it. */
void link_faults_add(Port *port, bool of_switch, const FaultSettings *fault);
