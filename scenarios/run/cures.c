#include "scenarios/run/cures.h"

void cures_attach(Fabric *fabric)
{
    (void)fabric;
}

void cures_report(const Fabric *fabric, SimTime ended_at, RunResult *result)
{
    (void)fabric;
    (void)ended_at;
    (void)result;
}
