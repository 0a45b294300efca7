/* A file that a command writes whole or not at all. */
#pragma once

#include "cli/command.h"
#include "scenarios/load/value.h"

/* To be called before the work. `flag` is the option that names the file. It must not be the
 * scenario, the database, or a source of anything in `written`, which may be NULL. */
bool output_file_check(const char *flag, const char *path, const Options *options,
                       const Value *written, GError **error);

bool output_file_write(const char *path, const char *text, GError **error);

/* Whether the two names are equal, or lead to one file. */
bool is_one_file(const char *first, const char *second);
