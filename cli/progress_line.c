#include "cli/progress_line.h"

#include <stdio.h>
#include <unistd.h>

enum {
    REDRAW_US = 200000,
    ESTIMATE_AFTER_US = 1000000
};

ProgressLine progress_line_start(void)
{
    gint64 now = g_get_monotonic_time();
    return (ProgressLine){isatty(STDERR_FILENO), false, now, now};
}

static char *describe_wait(double seconds)
{
    if (seconds < 90)
        return g_strdup_printf(", about %.0f s left", MAX(seconds, 1));
    if (seconds < 90 * 60)
        return g_strdup_printf(", about %.0f min left", seconds / 60);
    return g_strdup_printf(", about %.1f h left", seconds / 3600);
}

void progress_line_update(ProgressLine *self, size_t runs_done, size_t runs, double fraction)
{
    gint64 now = g_get_monotonic_time();
    if (!self->enabled || now - self->drawn_us < REDRAW_US)
        return;
    gint64 elapsed_us = now - self->started_us;
    g_autofree char *estimate =
        elapsed_us >= ESTIMATE_AFTER_US && fraction > 0
            ? describe_wait((double)elapsed_us / 1e6 * (1 - fraction) / fraction)
            : g_strdup("");
    (void)fprintf(stderr, "\r%zu of %zu runs done, %.0f%%%s\033[K", runs_done, runs, 100 * fraction,
                  estimate);
    self->drawn_us = now;
    self->visible = true;
}

void progress_line_show_stage(ProgressLine *self, const char *stage, size_t runs_done, size_t runs)
{
    if (!self->enabled)
        return;
    (void)fprintf(stderr, "\r%s: %zu of %zu runs done\033[K", stage, runs_done, runs);
    self->visible = true;
}

void progress_line_erase(ProgressLine *self)
{
    if (self->visible)
        (void)fputs("\r\033[K", stderr);
    self->visible = false;
}
