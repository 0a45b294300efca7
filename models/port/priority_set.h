/* Sets of a port's priorities, or of its virtual lanes. */
#pragma once

#include "sim/base/setting.h"

#define ALL_PRIORITIES ((PrioritySet)0xff)

#define FOR_EACH_PRIORITY(priority, set)    \
    for (unsigned left = (set), (priority); \
         left && ((priority) = (unsigned)__builtin_ctz(left), 1); left &= left - 1)

static inline PrioritySet priority_bit(unsigned priority)
{
    return (PrioritySet)(1U << priority);
}

static inline bool priority_is_in(PrioritySet set, unsigned priority)
{
    return (unsigned)set >> priority & 1;
}
