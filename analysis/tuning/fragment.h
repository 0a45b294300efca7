/* A pick in the forms that people take away. The caller frees each text. */
#pragma once

#include "analysis/tuning/space.h"

/* YAML that gives the scenario those settings once it is included. */
char *fragment_yaml(const Space *space, Pick pick);

/* `export` and `unset` lines for a POSIX shell. Of a library's variables only. */
char *fragment_exports(const Space *space, Pick pick);

/* "A=1 B=2" */
char *fragment_line(const Space *space, Pick pick);
