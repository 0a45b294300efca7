/* A file that a study read, as it was then. */
#pragma once

typedef struct {
    const char *path; /* absolute */
    const char *sha256;
    const char *text;
} FileCopy;
