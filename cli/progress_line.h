/* A line on standard error that says how far a study is. It shows only on a terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    bool enabled;
    bool visible;
    gint64 started_us;
    gint64 drawn_us;
} ProgressLine;

ProgressLine progress_line_start(void);
void progress_line_update(ProgressLine *self, size_t runs_done, size_t runs, double fraction);

/* For work in stages whose number is not known, and so with no estimate. */
void progress_line_show_stage(ProgressLine *self, const char *stage, size_t runs_done, size_t runs);

void progress_line_erase(ProgressLine *self);
