/* `check --counters`. */
#pragma once

#include "cli/command.h"

/* Returns the exit status. */
int check_counters(const Options *options, GError **error);
