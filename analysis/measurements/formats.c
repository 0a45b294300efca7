#include "analysis/measurements/formats.h"

#include "analysis/measurements/log_lines.h"
#include "analysis/measurements/reader.h"

/* The first that recognises a text reads it, so the loosest formats come last. */
#define ADDRESS_OF(format) &(format),
static const MeasurementFormat *const FORMATS[] = {MEASUREMENT_FORMATS(ADDRESS_OF)};

/* Of a tool's table. A CSV file is left as it is, since its first column may be a time. */
static bool is_heading(const char *line)
{
    Reading alone = {.text = line, .lines = (char *[]){(char *)line, NULL}};
    return NCCL_TESTS_FORMAT.recognise(&alone) || HCCL_TEST_FORMAT.recognise(&alone) ||
           PERFTEST_FORMAT.recognise(&alone);
}

static const MeasurementFormat *find_format(const Reading *reading)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (FORMATS[i]->recognise(reading))
            return FORMATS[i];
    return NULL;
}

bool measurements_recognise(const char *text)
{
    g_autofree char **lines = log_lines_split(text, is_heading);
    return find_format(&(Reading){.text = text, .lines = lines}) != NULL;
}

/* A run that died before its first row is told of beside the others. */
static bool drop_empty_series(const Reading *reading, GError **error)
{
    GPtrArray *list = reading->series;
    guint before = list->len;
    for (guint i = list->len; i-- > 0;)
        if (((const Series *)list->pdata[i])->rows->len == 0)
            g_ptr_array_remove_index(list, i);
    if (list->len == 0)
        return reading_fail(reading, 0, error,
                            "this %s file has no whole row of results: it is truncated, the run "
                            "failed, or its lines have an unknown prefix; give the whole output of "
                            "a run that finished, as the tool printed it",
                            reading->format);
    if (list->len < before)
        findings_add(((Series *)list->pdata[list->len - 1])->findings, "truncated",
                     SEVERITY_WARNING,
                     "%s is truncated: %u of its %u runs ended before a row of results",
                     reading->path, before - list->len, before);
    return true;
}

static bool read_as(const MeasurementFormat *format, Reading *reading, GError **error)
{
    if (!format)
        return reading_fail(reading, 0, error,
                            "this is not a measurement; give the output of nccl-tests, rccl-tests, "
                            "hccl_test or perftest with its headings, or a CSV file with the "
                            "columns size_bytes and time_us");
    reading->format = format->name;
    return format->read(reading, error) && reading_check_size(reading, error) &&
           drop_empty_series(reading, error);
}

GPtrArray *measurements_parse(const char *path, const char *text, const SeriesHints *hints,
                              GError **error)
{
    static const SeriesHints NONE = {0};
    g_autofree char *name = g_utf8_make_valid(path, -1);
    g_autofree char **lines = log_lines_split(text, is_heading);
    g_autoptr(GPtrArray) series = series_list_new();
    Reading reading = {name, text, lines, .hints = hints ? hints : &NONE, .series = series};
    return read_as(find_format(&reading), &reading, error) ? g_steal_pointer(&series) : NULL;
}
