/* What `tune` prints. */
#pragma once

#include "analysis/tuning/tuning.h"
#include "cli/command.h"

/* In a sentence, which holds none of the user's text. The caller frees it. */
char *tune_verdict(const Tuning *tuning, const Space *space);

/* `file` is the fragment that was written, or NULL. */
void tune_print(const Tuning *tuning, const Space *space, const char *file, OutputFormat format);
