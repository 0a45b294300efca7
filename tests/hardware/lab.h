/* Runs hardware/lab in a sandbox's folder. */
#pragma once

#include "tests/support/program.h"

/* `arguments` are split as a shell would. The lab's own temporary files go to the sandbox's "tmp".
 * sandbox_finish() frees the process. */
GSubprocess *lab_start(Sandbox *sandbox, const char *arguments);
int lab_run(Sandbox *sandbox, const char *arguments);

/* The text of a file in the sandbox, or "" if there is none. The caller frees it. */
char *lab_read(const Sandbox *sandbox, const char *name);
