#include "analysis/calibration/calibration.h"

#include <math.h>
#include <string.h>

#include "analysis/statistics.h"

static GPtrArray *new_list(Arena *arena)
{
    return arena_adopt(arena, g_ptr_array_new_with_free_func(g_free),
                       (GDestroyNotify)g_ptr_array_unref);
}

Calibration *calibration_new(void)
{
    Arena *arena = arena_new();
    Calibration *self = arena_array(arena, Calibration, 1);
    *self = (Calibration){.arena = arena,
                          .values = arena_new_array(arena, sizeof(FittedValue)),
                          .rows = arena_new_array(arena, sizeof(FitRow)),
                          .scales = new_list(arena),
                          .notices = new_list(arena),
                          .warnings = new_list(arena),
                          .suspects = new_list(arena)};
    return self;
}

void calibration_free(Calibration *self)
{
    if (self)
        arena_free(self->arena);
}

FittedValue *calibration_add_value(Calibration *self, const Parameter *parameter,
                                   const Scenario *scenario)
{
    double now = parameter_value(parameter, scenario);
    FittedValue value = {parameter, arena_text(self->arena, parameter_preset(parameter, scenario)),
                         now, now};
    g_array_append_val(self->values, value);
    return &g_array_index(self->values, FittedValue, self->values->len - 1);
}

void calibration_add_row(Calibration *self, FitRow row)
{
    row.source = arena_text(self->arena, row.source);
    row.quantity = arena_text(self->arena, row.quantity);
    row.subject = row.subject ? arena_text(self->arena, row.subject) : NULL;
    g_array_append_val(self->rows, row);
}

void calibration_say(Calibration *self, GPtrArray *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(list, line, g_str_equal, NULL))
        g_ptr_array_add(list, g_steal_pointer(&line));
}

size_t calibration_fitted_count(const Calibration *self)
{
    size_t count = 0;
    for (guint i = 0; i < self->values->len; i++)
        count += !g_array_index(self->values, FittedValue, i).left_alone;
    return count;
}

/* A run that did not finish is wholly wrong. */
static void add_error(GArray *errors, double simulated, double measured)
{
    double error = isfinite(simulated) ? fabs(simulated / measured - 1) : 1;
    g_array_append_val(errors, error);
}

FitError calibration_error(const Calibration *self, bool held_out)
{
    g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) after = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < self->rows->len; i++) {
        const FitRow *row = &g_array_index(self->rows, FitRow, i);
        if (row->held_out == held_out && strcmp(row->quantity, "time_us") == 0) {
            add_error(before, row->before, row->measured);
            add_error(after, row->after, row->measured);
        }
    }
    return (FitError){before->len, median_of(before), median_of(after)};
}

GPtrArray *calibration_describe_errors(const Calibration *self)
{
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    for (int held_out = 0; held_out < 2; held_out++) {
        FitError error = calibration_error(self, held_out);
        if (error.rows > 0)
            g_ptr_array_add(
                sentences,
                g_strdup_printf("Median error of %zu %s rows: %.1f%% before, %.1f%% after.",
                                error.rows, held_out ? "held-out" : "fitted", 100 * error.before,
                                100 * error.after));
    }
    return sentences;
}
