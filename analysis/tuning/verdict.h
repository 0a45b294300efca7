/* What a tuning found, in words. */
#pragma once

#include "analysis/tuning/tuning.h"

/* What the winner is held against. */
const char *verdict_baseline_name(const Space *space);

/* On one line, which holds none of the user's text. The caller frees it. */
char *verdict_describe(const Tuning *tuning);
