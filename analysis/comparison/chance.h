/* How much of a difference in time the seed alone could explain, where too few seeds measure that.
 */
#pragma once

#include "analysis/comparison/differences.h"

/* `differences` is of all the contenders, and `a` and `b` are two of them. */
bool differ_only_by_seed(const GArray *differences, guint a, guint b);

/* The largest ratio of the two runs' times that their random draws could account for; 1 for none.
 */
double ratio_by_chance(const RunResult *slower, const RunResult *faster);
