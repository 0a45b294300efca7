/* How much more memory this process can have. */
#pragma once

#include "sim/base/units.h"

/* The least that the machine, the process's control groups and its `ulimit -v` and `-d` leave. */
Bytes free_memory(void);
