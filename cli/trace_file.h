/* The CSV of --trace, which `run` and `replay` write alike. */
#pragma once

#include <stdio.h>

#include "cli/command.h"
#include "scenarios/load/scenario.h"

/* NULL on failure. */
FILE *trace_file_open(const Options *options, GError **error);

/* Sorts and writes one run's PostedMessages. */
void trace_file_add(FILE *file, size_t position, const Scenario *scenario, GArray *trace);

/* Takes NULL too. Keeps an earlier error. */
void trace_file_close(FILE *file, const char *path, GError **error);
