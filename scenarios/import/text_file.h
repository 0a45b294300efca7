/* Reads another tool's output as people save it. */
#pragma once

#include "sim/base/error.h"

/* Valid UTF-8 with '\n' line ends, and without a byte-order mark, terminal escapes or other control
 * characters than tabs. Lines keep their numbers. `named_at`, which may be NULL, is where the path
 * was written. The caller frees the text; NULL on failure. */
char *text_file_read(const char *path, unsigned most_mib, const Origin *named_at, GError **error);

/* The same for bytes in memory; NULL if they are not text. */
char *text_clean(const char *bytes, size_t length);

/* A path is relative to the file that names it. The caller frees the result. */
char *path_named_at(const char *name, const Origin *origin);
