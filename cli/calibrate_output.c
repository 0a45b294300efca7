#include "cli/calibrate_output.h"

#include <math.h>
#include <string.h>

#include "cli/json_output.h"
#include "cli/table.h"
#include "cli/terminal.h"

static void put_real(JsonBuilder *json, const char *name, double value)
{
    json_builder_set_member_name(json, name);
    if (isfinite(value))
        json_builder_add_double_value(json, value);
    else
        json_builder_add_null_value(json);
}

static void put_flag(JsonBuilder *json, const char *name, bool value)
{
    json_builder_set_member_name(json, name);
    json_builder_add_boolean_value(json, value);
}

static void put_lines(JsonBuilder *json, const char *name, const GPtrArray *lines)
{
    json_begin_list(json, name);
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *line = g_utf8_make_valid(lines->pdata[i], -1);
        json_builder_add_string_value(json, line);
    }
    json_builder_end_array(json);
}

static void put_name(JsonBuilder *json, const char *name, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    json_put_text(json, name, valid);
}

static char *format_value(const FittedValue *value, double number)
{
    return isfinite(number) ? parameter_format(value->parameter, number) : NULL;
}

static void put_value(JsonBuilder *json, const FittedValue *value)
{
    g_autofree char *before = format_value(value, value->before);
    g_autofree char *after = format_value(value, value->after);
    json_builder_begin_object(json);
    json_put_text(json, "name", value->parameter->name);
    json_put_text(json, "key", value->parameter->key);
    json_put_text(json, "preset", value->preset);
    put_flag(json, "fitted", !value->left_alone);
    json_put_text(json, "before", before);
    json_put_text(json, "after", after);
    json_put_text(json, "remark", value->left_alone ? value->left_alone : value->remark);
    json_builder_end_object(json);
}

static void put_row(JsonBuilder *json, const FitRow *row)
{
    json_builder_begin_object(json);
    put_name(json, "measurement", row->source);
    put_name(json, "subject", row->subject);
    json_put_text(json, "quantity", row->quantity);
    json_put_integer(json, "size_bytes", row->size_bytes ? row->size_bytes : INTEGER_NULL);
    put_real(json, "measured", row->measured);
    put_real(json, "before", row->before);
    put_real(json, "after", row->after);
    put_flag(json, "held_out", row->held_out);
    json_builder_end_object(json);
}

static void put_error(JsonBuilder *json, const char *name, FitError error)
{
    json_builder_set_member_name(json, name);
    json_builder_begin_object(json);
    json_put_integer(json, "rows", (int64_t)error.rows);
    put_real(json, "before", error.before);
    put_real(json, "after", error.after);
    json_builder_end_object(json);
}

static void print_json(const Calibration *self, const char *file)
{
    g_autoptr(JsonBuilder) json = json_begin();
    put_name(json, "file", file);
    put_flag(json, "explained", !self->unexplained);
    put_lines(json, "measurements", self->scales);
    json_begin_list(json, "parameters");
    for (guint i = 0; i < self->values->len; i++)
        put_value(json, &g_array_index(self->values, FittedValue, i));
    json_builder_end_array(json);
    json_begin_list(json, "rows");
    for (guint i = 0; i < self->rows->len; i++)
        put_row(json, &g_array_index(self->rows, FitRow, i));
    json_builder_end_array(json);
    put_error(json, "fitted_error", calibration_error(self, false));
    put_error(json, "held_out_error", calibration_error(self, true));
    put_lines(json, "notices", self->notices);
    put_lines(json, "suspects", self->suspects);
    json_print(json);
}

static void put_prediction(Table *table, const char *column, const char *error_column,
                           double simulated, double measured)
{
    if (!isfinite(simulated)) {
        table_put(table, column, CELL_NUMBER, "unfinished");
        return;
    }
    table_put(table, column, CELL_NUMBER, "%.2f", simulated);
    if (measured > 0)
        table_put(table, error_column, CELL_NUMBER, "%+.1f%%", 100 * (simulated / measured - 1));
}

static void print_rows(const Calibration *self)
{
    g_autoptr(Table) table = table_new();
    for (guint i = 0; i < self->rows->len; i++) {
        const FitRow *row = &g_array_index(self->rows, FitRow, i);
        g_autofree char *size = quantity_format((double)row->size_bytes, QUANTITY_SIZE);
        table_add_row(table);
        if (self->scales->len > 1)
            table_put(table, "measurement", CELL_TEXT, "%s", row->source);
        if (row->subject)
            table_put(table, "of", CELL_TEXT, "%s", row->subject);
        table_put(table, "size", CELL_NUMBER, "%s", row->size_bytes ? size : "");
        table_put(table, "figure", CELL_TEXT, "%s", row->quantity);
        table_put(table, "measured", CELL_NUMBER, "%.2f", row->measured);
        put_prediction(table, "before", "error before", row->before, row->measured);
        put_prediction(table, "after", "error after", row->after, row->measured);
        table_put(table, "use", CELL_TEXT, "%s", row->held_out ? "held out" : "fitted");
    }
    table_print(table, FORMAT_TABLE);
}

static void print_fitted(const Calibration *self)
{
    g_autoptr(Table) table = table_new();
    for (guint i = 0; i < self->values->len; i++) {
        const FittedValue *value = &g_array_index(self->values, FittedValue, i);
        if (value->left_alone)
            continue;
        g_autofree char *before = format_value(value, value->before);
        g_autofree char *after = format_value(value, value->after);
        table_add_row(table);
        table_put(table, "parameter", CELL_TEXT, "%s", value->parameter->name);
        table_put(table, "of", CELL_TEXT, "%s", value->preset);
        table_put(table, "before", CELL_NUMBER, "%s", before ? before : "");
        table_put(table, "after", CELL_NUMBER, "%s", after);
        if (value->remark)
            table_put(table, "remark", CELL_TEXT, "%s", value->remark);
    }
    table_print(table, FORMAT_TABLE);
}

/* A line for each reason. */
static void print_left_alone(const Calibration *self)
{
    const FittedValue *values = (const FittedValue *)(void *)self->values->data;
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->values->len; i++) {
        const char *reason = values[i].left_alone;
        if (!reason || !g_hash_table_add(told, (void *)reason))
            continue;
        g_autoptr(GString) names = g_string_new(values[i].parameter->name);
        for (guint later = i + 1; later < self->values->len; later++)
            if (g_strcmp0(values[later].left_alone, reason) == 0)
                g_string_append_printf(names, ", %s", values[later].parameter->name);
        prose_print(FORMAT_TABLE, "Left alone: %s (%s).", names->str, reason);
    }
}

static void print_lines(const GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++)
        prose_print(FORMAT_TABLE, "%s", (const char *)lines->pdata[i]);
}

void calibration_print(const Calibration *calibration, const char *file, OutputFormat format)
{
    if (format == FORMAT_JSON) {
        print_json(calibration, file);
        return;
    }
    print_lines(calibration->scales);
    terminal_print(stdout, "\n");
    print_rows(calibration);
    terminal_print(stdout, "\n");
    print_fitted(calibration);
    print_left_alone(calibration);
    terminal_print(stdout, "\n");
    for (int held_out = 0; held_out < 2; held_out++) {
        FitError error = calibration_error(calibration, held_out);
        if (error.rows > 0)
            terminal_print(stdout, "Median error of %zu %s rows: %.1f%% before, %.1f%% after.\n",
                           error.rows, held_out ? "held-out" : "fitted", 100 * error.before,
                           100 * error.after);
    }
    if (calibration->unexplained)
        terminal_print(stdout, "No plausible parameters explain these measurements.\n");
    print_lines(calibration->suspects);
    if (file)
        terminal_print(stdout, "Wrote %s. To use it, add 'include: [%s]' to a scenario.\n", file,
                       file);
}
