#include "models/faults/faults.h"

#include "models/nic/nic.h"

void fault_apply(const FaultSettings *fault, Port *port, Random random)
{
    SimTime until = fault->duration == SETTING_WORD ? TIME_NEVER : fault->at + fault->duration;
    if (fault->kind == FAULT_PACKET_LOSS) {
        CableLoss *loss = arena_array(port->pool->arena, CableLoss, 1);
        *loss =
            (CableLoss){port->losses, fault->at, until, fault->probability, fault->packets, random};
        port->losses = loss;
        return;
    }
    Nic *nic = port->device;
    HostSlowdown *slowdown = arena_array(port->pool->arena, HostSlowdown, 1);
    *slowdown = (HostSlowdown){nic->slowdowns, fault->at, until,
                               fault->kind == FAULT_SLOW_RECEIVER ? fault->rate : 0};
    nic->slowdowns = slowdown;
}
