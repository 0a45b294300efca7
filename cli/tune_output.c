#include "cli/tune_output.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/tuning/fragment.h"
#include "cli/json_output.h"
#include "cli/table.h"
#include "cli/terminal.h"

enum {
    CANDIDATES_SHOWN = 5
};

static const char *const VERDICT_NAMES[] = {[TUNED_DEFAULTS] = "defaults",
                                            [TUNED_UNCONFIRMED] = "unconfirmed",
                                            [TUNED_FASTER] = "faster",
                                            [TUNED_COMPLETES] = "completes",
                                            [TUNED_NOTHING_COMPLETES] = "nothing-completes"};

static const char *baseline_name(const Space *space)
{
    return space->has_own_values ? "scenario's own settings" : "defaults";
}

static char *describe_gain(const Tuning *self)
{
    return g_strdup_printf("%.1f%% of the time (95%% confidence: %.1f%% to %.1f%%, on %u fresh "
                           "seeds)",
                           100 * self->gain, 100 * self->gain_low, 100 * self->gain_high,
                           self->fresh_seeds.count);
}

char *tune_verdict(const Tuning *tuning, const Space *space)
{
    const char *baseline = baseline_name(space);
    g_autofree char *gain = describe_gain(tuning);
    switch (tuning->verdict) {
    case TUNED_FASTER:
        return g_strdup_printf("Against the %s, the winner saves %s.", baseline, gain);
    case TUNED_COMPLETES:
        return g_strdup_printf("The winner completes on all %u fresh seeds, and the %s do not.",
                               tuning->fresh_seeds.count, baseline);
    case TUNED_NOTHING_COMPLETES:
        return g_strdup("The jobs complete under none of the settings that were tried; 'fabricsim "
                        "run' says why.");
    case TUNED_UNCONFIRMED:
        if (isnan(tuning->gain))
            return g_strdup_printf("Keep the %s: the search's winner does not complete on every "
                                   "fresh seed.",
                                   baseline);
        return g_strdup_printf("The %s are best, as far as these runs can tell: the search's "
                               "winner saves %s.",
                               baseline, gain);
    case TUNED_DEFAULTS:
        break;
    }
    return g_strdup_printf("The %s are best: nothing that was tried saves %.1f%% of the time for "
                           "each setting that it changes.",
                           baseline, 100 * LEAST_GAIN);
}

static void put_real(JsonBuilder *json, const char *name, double value)
{
    json_put_fields(json, (const Field[]){{name, FIELD_REAL, 0}, {0}}, &value);
}

static void put_changes(JsonBuilder *json, const char *name, const Space *space, Pick pick)
{
    g_autoptr(GArray) changes = space_changes(space, pick);
    json_builder_begin_object(json_builder_set_member_name(json, name));
    for (guint i = 0; i < changes->len; i++)
        json_put_text(json, g_array_index(changes, Change, i).name,
                      g_array_index(changes, Change, i).value);
    json_builder_end_object(json);
}

static void put_seeds(JsonBuilder *json, const char *name, Seeds seeds)
{
    json_begin_list(json, name);
    for (unsigned i = 0; i < seeds.count; i++)
        json_builder_add_int_value(json, seeds.first + i);
    json_builder_end_array(json);
}

static void put_test(JsonBuilder *json, const Tuning *self)
{
    put_real(json, "gain", self->gain);
    put_real(json, "gain_low", self->gain_low);
    put_real(json, "gain_high", self->gain_high);
    put_seeds(json, "fresh_seeds", self->fresh_seeds);
    json_begin_list(json, "jobs");
    for (guint i = 0; i < self->rows->len; i++) {
        const TuningRow *row = &g_array_index(self->rows, TuningRow, i);
        json_put_text(json_builder_begin_object(json), "name", row->job);
        json_put_embedded(json, "parameters", row->parameters);
        put_real(json, "default_us", row->time_us[SIDE_DEFAULTS]);
        put_real(json, "winner_us", row->time_us[SIDE_WINNER]);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
    double unless_tested = self->rows->len > 0 ? 0 : (double)NAN;
    put_real(json, "default_pause_frames", self->pause_frames[SIDE_DEFAULTS] + unless_tested);
    put_real(json, "winner_pause_frames", self->pause_frames[SIDE_WINNER] + unless_tested);
    put_real(json, "default_drops", self->drops[SIDE_DEFAULTS] + unless_tested);
    put_real(json, "winner_drops", self->drops[SIDE_WINNER] + unless_tested);
}

static void put_search(JsonBuilder *json, const Tuning *self, const Space *space)
{
    json_put_integer(json, "budget", self->budget);
    json_put_integer(json, "runs", self->runs);
    json_builder_add_boolean_value(json_builder_set_member_name(json, "cut_short"),
                                   self->search.was_cut_short);
    put_seeds(json, "search_seeds", self->search_seeds);
    json_begin_list(json, "candidates");
    for (guint i = 0; i < self->search.candidates->len; i++) {
        const Candidate *candidate = &g_array_index(self->search.candidates, Candidate, i);
        put_changes(json_builder_begin_object(json), "settings", space, candidate->pick);
        put_real(json, "time_us", exp(candidate->log_us));
        json_put_text(json, "refusal", candidate->refusal);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

static void print_json(const Tuning *self, const Space *space, const char *file)
{
    Pick advice = tuning_advice(self);
    g_autofree char *exports =
        space->target == TUNE_LIBRARY ? fragment_exports(space, advice) : NULL;
    g_autofree char *fragment = fragment_yaml(space, advice);
    g_autofree char *name = file ? g_utf8_make_valid(file, -1) : NULL;
    g_autoptr(JsonBuilder) json = json_begin();
    json_put_integer(json, "version", 1);
    json_put_text(json, "scenario", space->study->name);
    json_put_text(json, "design", space->scenario->design);
    json_put_text(json, "search", TUNE_TARGET_NAMES[space->target]);
    json_put_text(json, "verdict", VERDICT_NAMES[self->verdict]);
    put_changes(json, "settings", space, advice);
    json_put_text(json, "exports", exports);
    json_put_text(json, "fragment", fragment);
    json_put_text(json, "file", name);
    put_test(json, self);
    put_search(json, self, space);
    json_print(json);
}

static void put_time(Table *table, const char *column, double time_us)
{
    if (isfinite(time_us))
        table_put(table, column, CELL_NUMBER, "%.2f", time_us);
    else
        table_put(table, column, CELL_NUMBER, "unfinished");
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void print_search(const Tuning *self, const Space *space)
{
    const GArray *candidates = self->search.candidates;
    guint refused = 0;
    guint unfinished = 0;
    g_autoptr(Table) table = table_new();
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        bool is_baseline = pick_turn_count(candidate->pick) == 0;
        refused += candidate->refusal != NULL;
        unfinished += !candidate->refusal && !isfinite(candidate->log_us);
        if (!is_baseline && (i >= CANDIDATES_SHOWN || !isfinite(candidate->log_us)))
            continue;
        g_autofree char *line = fragment_line(space, candidate->pick);
        table_add_row(table);
        table_put(table, "place", CELL_NUMBER, "%u", i + 1);
        put_time(table, "time (us)", exp(candidate->log_us));
        table_put(table, "settings", CELL_TEXT, "%s", is_baseline ? baseline_name(space) : line);
    }
    prose_print(FORMAT_TABLE,
                "%s: minimising the geometric mean of the times of %u job%s at %zu point%s. Tried "
                "%u candidate%s on %u seed%s; %u could not run here, and %u did not complete. "
                "Used %" PRId64 " of %" PRId64 " runs%s.",
                space->study->name, space->timed->len, plural(space->timed->len),
                space->study->run_count, plural(space->study->run_count), candidates->len,
                plural(candidates->len), self->search_seeds.count, plural(self->search_seeds.count),
                refused, unfinished, self->runs, self->budget,
                self->search.was_cut_short ? "; a larger --budget would try more" : "");
    terminal_print(stdout, "\n");
    table_print(table, FORMAT_TABLE);
}

static void print_test(const Tuning *self)
{
    g_autoptr(Table) table = table_new();
    for (guint i = 0; i < self->rows->len; i++) {
        const TuningRow *row = &g_array_index(self->rows, TuningRow, i);
        double before = row->time_us[SIDE_DEFAULTS];
        double after = row->time_us[SIDE_WINNER];
        table_add_row(table);
        table_put(table, "job", CELL_TEXT, "%s", row->job);
        if (*row->point)
            table_put(table, "at", CELL_TEXT, "%s", row->point);
        put_time(table, "before (us)", before);
        put_time(table, "winner (us)", after);
        if (isfinite(before) && isfinite(after))
            table_put(table, "saved", CELL_NUMBER, "%.1f%%", 100 * (1 - after / before));
    }
    terminal_print(stdout, "\nOn fresh seeds:\n");
    table_print(table, FORMAT_TABLE);
    terminal_print(stdout,
                   "Per run, pause frames go from %.0f to %.0f, and drops from %.0f to %.0f.\n",
                   self->pause_frames[SIDE_DEFAULTS], self->pause_frames[SIDE_WINNER],
                   self->drops[SIDE_DEFAULTS], self->drops[SIDE_WINNER]);
}

void tune_print(const Tuning *tuning, const Space *space, const char *file, OutputFormat format)
{
    if (format == FORMAT_JSON) {
        print_json(tuning, space, file);
        return;
    }
    print_search(tuning, space);
    if (tuning->rows->len > 0)
        print_test(tuning);
    g_autofree char *verdict = tune_verdict(tuning, space);
    terminal_print(stdout, "\n");
    prose_print(FORMAT_TABLE, "%s", verdict);
    if (file)
        prose_print(FORMAT_TABLE, "Wrote %s. To use it, add it to the scenario's 'include'.", file);
    g_autofree char *advice = (space->target == TUNE_LIBRARY ? fragment_exports : fragment_yaml)(
        space, tuning_advice(tuning));
    if (*advice)
        terminal_print(stdout, "\n%s", advice);
}
