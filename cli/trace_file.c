#include "cli/trace_file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "cli/output_file.h"
#include "models/collectives/messages.h"

static void fail_to_write(const char *path, GError **error)
{
    error_set(error, ERROR_ENVIRONMENT, NULL,
              "cannot write the trace '%s': %s; check its folder and its disk", path,
              g_strerror(errno));
}

FILE *trace_file_open(const Options *options, GError **error)
{
    const char *path = options->trace;
    if (is_one_file(path, options->argument) || is_one_file(path, options->database)) {
        error_set(error, ERROR_INPUT, NULL,
                  "--trace would overwrite the scenario or the database; name another file");
        return NULL;
    }
    FILE *file = fopen(path, "w");
    if (file)
        (void)fputs("run,job,group,channel,from,to,tag,message,queue_pair,offset,bytes,posted_us\n",
                    file);
    else
        fail_to_write(path, error);
    return file;
}

/* A spreadsheet would take some names for formulas. */
static char *as_cell(const char *name)
{
    GString *cell = g_string_new(name);
    if (*name && strchr("=+-@\t\r", *name))
        g_string_prepend_c(cell, '\'');
    if (strpbrk(name, ",\"\r\n")) {
        g_string_replace(cell, "\"", "\"\"", 0);
        g_string_append_c(g_string_prepend_c(cell, '"'), '"');
    }
    return g_string_free(cell, FALSE);
}

void trace_file_add(FILE *file, size_t position, const Scenario *scenario, GArray *trace)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < scenario->settings.jobs.count; i++)
        g_ptr_array_add(jobs, as_cell(scenario->jobs[i].settings->source.name));
    trace_sort(trace);
    for (guint i = 0; i < trace->len; i++) {
        const PostedMessage *row = &g_array_index(trace, PostedMessage, i);
        (void)fprintf(
            file, "%zu,%s,%u,%u,%d,%d,%u,%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%.3f\n",
            position, (const char *)jobs->pdata[row->job], row->group, row->channel, row->from,
            row->to, row->tag, row->message, row->queue_pair, row->span.offset, row->span.bytes,
            row->posted_us);
    }
    (void)fflush(file);
}

void trace_file_close(FILE *file, const char *path, GError **error)
{
    bool failed = file && ferror(file);
    if (file && (fclose(file) != 0 || failed) && !*error)
        fail_to_write(path, error);
}
