/* What `tune` prints. */
#pragma once

#include "analysis/tuning/tuning.h"
#include "cli/command.h"

/* In a sentence, which holds none of the user's text. The caller frees it. */
char *tune_verdict(const Tuning *tuning);

/* Takes a Tuning for each design. `file` is the fragment that was written, or NULL. */
void tune_print(const GArray *tunings, const char *file, OutputFormat format);
