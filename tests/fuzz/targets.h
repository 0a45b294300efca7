/* The fuzz targets: one for each format that fabricsim reads. Each has its seeds in seeds/NAME/. */
#pragma once

#include "tests/fuzz/folder.h"

typedef struct Trial Trial;

typedef struct {
    const char *name;
    bool (*read)(const Trial *trial, GError **error);
    const void *detail; /* for `read` */
} FuzzTarget;

extern const FuzzTarget FUZZ_TARGETS[]; /* ended by one with no name */

/* NULL if there is none. */
const FuzzTarget *fuzz_target_named(const char *name);

/* Lines of "%%%" divide the input into the files "input", "a", "b" and "c". Returns whether it was
 * accepted; `error` is left alone if it was passed over. Aborts if the product breaks a promise. */
bool fuzz_target_run(const FuzzTarget *self, Folder *folder, const char *bytes, size_t length,
                     GError **error);
