/* Output for people. Users' text goes through here, so that it cannot steer a terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Control characters other than newlines and tabs come out as '?'. */
void terminal_print(FILE *stream, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A line on standard error that says how far a study is. It shows only on a terminal. */
typedef struct {
    bool enabled;
    bool visible;
    gint64 started_us;
    gint64 drawn_us;
} ProgressLine;

ProgressLine progress_line_start(void);
void progress_line_update(ProgressLine *self, size_t runs_done, size_t runs, double fraction);
void progress_line_erase(ProgressLine *self);
