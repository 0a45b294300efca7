#include "analysis/report/page.h"

#include <string.h>

#include "analysis/report_files.h"

char *page_json(JsonBuilder *builder)
{
    g_autoptr(JsonNode) root = json_builder_get_root(builder);
    g_autofree char *raw = json_to_string(root, FALSE);
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    GString *safe = g_string_sized_new(strlen(valid));
    /* Both occur only in strings. JSON-GLib lets the last control character through. */
    for (const char *next = valid; *next; next++) {
        if (*next == '<' || *next == '\x1f')
            g_string_append_printf(safe, "\\u%04x", (unsigned)*next);
        else
            g_string_append_c(safe, *next);
    }
    return g_string_free(safe, FALSE);
}

static GBytes *read_file(const char *name)
{
    g_autofree char *path = g_strconcat("/report/", name, NULL);
    GBytes *file = g_resource_lookup_data(report_files_get_resource(), path, 0, NULL);
    g_assert(file);
    return file;
}

/* The template's {{NAME}} stands for the data or the file of that name. What is put in is never
 * searched again. */
char *page_assemble(const char *summary, const char *runs)
{
    g_autoptr(GBytes) template = read_file("index.html");
    GString *page = g_string_new(NULL);
    const char *rest = g_bytes_get_data(template, NULL);
    for (const char *mark = strstr(rest, "{{"); mark; mark = strstr(rest, "{{")) {
        const char *end = strstr(mark, "}}");
        g_autofree char *name = g_strndup(mark + 2, (size_t)(end - mark - 2));
        g_string_append_len(page, rest, mark - rest);
        if (g_str_equal(name, "summary")) {
            g_string_append(page, summary);
        } else if (g_str_equal(name, "runs")) {
            g_string_append(page, runs);
        } else {
            g_autoptr(GBytes) file = read_file(name);
            g_string_append(page, g_bytes_get_data(file, NULL));
        }
        rest = end + 2;
    }
    return g_string_free(g_string_append(page, rest), FALSE);
}
