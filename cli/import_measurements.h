/* The half of `import` that stores measured studies. */
#pragma once

#include "cli/command.h"

/* False too for a file that cannot be read, which the other importers then report. */
bool import_is_measurement(const char *path);

/* Stores all the arguments as one study, or nothing if any is refused. Returns the exit status. */
int import_measurements(const Options *options, GError **error);
