#include "analysis/measurements/formats.h"

#include <string.h>

#include "analysis/measurements/reader.h"

enum {
    LONGEST_LINE = 1 << 16 /* the rest is left unread; JSON is not read by lines */
};

/* The first that recognises a text reads it, so the loosest formats come last. */
#define ADDRESS_OF(format) &(format),
static const MeasurementFormat *const FORMATS[] = {MEASUREMENT_FORMATS(ADDRESS_OF)};

/* The length of "[1,0]<stdout>:" from mpirun, "[0] " from mpiexec or " 0: " from srun; or 0. */
static size_t launcher_prefix(const char *line)
{
    const char *c = line + strspn(line, " ");
    size_t digits = strspn(c, "0123456789");
    if (digits && c[digits] == ':' && (c[digits + 1] == ' ' || !c[digits + 1]))
        return (size_t)(c - line) + digits + 1;
    if (*line != '[')
        return 0;
    const char *stream = strstr(line, "]<std");
    if (stream &&
        (g_str_has_prefix(stream, "]<stdout>:") || g_str_has_prefix(stream, "]<stderr>:")))
        return (size_t)(stream - line) + strlen("]<stdout>:");
    digits = strspn(line + 1, "0123456789");
    return digits && line[digits + 1] == ']' ? digits + 2 : 0;
}

/* One block, for g_free(). */
static char **split_lines(const char *text)
{
    size_t count = 1;
    size_t size = 1;
    for (; text[size - 1]; size++)
        count += text[size - 1] == '\n';
    char **lines = g_malloc((count + 1) * sizeof *lines + size);
    char *line = memcpy(lines + count + 1, text, size);
    for (size_t i = 0; i < count; i++) {
        size_t length = strcspn(line, "\n");
        line[MIN(length, LONGEST_LINE)] = '\0';
        lines[i] = line + launcher_prefix(line);
        line += length + 1;
    }
    lines[count] = NULL;
    return lines;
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
    g_autofree char **lines = split_lines(text);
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
                            "this %s file has no whole row of results: it is truncated, or the run "
                            "failed; give the whole output of a run that finished",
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
    g_autofree char **lines = split_lines(text);
    g_autoptr(GPtrArray) series = series_list_new();
    Reading reading = {name, text, lines, .hints = hints ? hints : &NONE, .series = series};
    return read_as(find_format(&reading), &reading, error) ? g_steal_pointer(&series) : NULL;
}
