/* A RunResult as bytes, to hand to another process of the same program. Nothing is rounded. */
#pragma once

#include "sim/base/result.h"

GBytes *result_to_bytes(const RunResult *result);

/* NULL unless the bytes are exactly one result. */
RunResult *result_from_bytes(GBytes *bytes);
