/* Gives a fabric's devices InfiniBand's link layer. */
#pragma once

#include "scenarios/run/fabric.h"

/* Once the cables are connected. */
void infiniband_attach(Fabric *fabric);
