/* Explains a finished run: where packets were dropped and why, and what failed. */
#pragma once

#include "scenarios/run/fabric.h"

void diagnose(const Fabric *fabric, SimTime ended_at, GPtrArray *findings);
