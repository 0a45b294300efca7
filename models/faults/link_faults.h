/* Takes one end of a cable down and up, and changes its rate. Each end follows the same timetable
 * in its own partition, so neither has to tell the other. */
#pragma once

#include "models/faults/fault_settings.h"
#include "models/port/port.h"

/* Once the port is connected. `fault` is borrowed, and either cuts the cable or degrades it. */
void link_faults_add(Port *port, bool of_switch, const FaultSettings *fault);

/* These two take any port. What it could have sent at the rates that it had; an outage counts as
 * idle time. */
double link_faults_capacity_bytes(const Port *port, SimTime from, SimTime until);

/* Whether it was down or degraded at any moment. */
bool link_faults_struck(const Port *port, SimTime from, SimTime until);
