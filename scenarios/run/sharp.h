/* Builds in-network reduction: the switches' aggregation engines, and a job's trees across them. */
#pragma once

#include "scenarios/run/channel_wiring.h"

/* Once the cables are connected. Each engine is a NIC on an internal port of its switch. */
void sharp_build_engines(Fabric *fabric);

/* Fills in the `ends` of the connections that the network sums. */
void sharp_wire_reductions(const JobGroup *group, Fabric *fabric, const Connections *connections,
                           ConnectionEnds *ends);

/* Fails the job if one of its engines has run out of retries. Only between windows, since an engine
 * and the ranks are in different partitions. */
void sharp_notice_failures(Job *job, SimTime now);
