/* A tool's lines, without what launchers and log collectors put before them. */
#pragma once

#include <stdbool.h>

/* Ended by NULL; one block, for g_free(). Times, hosts and pods are taken off only where a line
 * that `is_heading` has one, since other files begin their own lines that way. If several hosts
 * printed headings, each one's lines come together. */
char **log_lines_split(const char *tagged, bool (*is_heading)(const char *line));
