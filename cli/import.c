#include <string.h>
#include <sys/stat.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "scenarios/import/importer.h"

enum {
    COMMENT_WIDTH = 80
};

/* Wrapped, and with nothing in it that YAML would take for a line's end. */
static void put_comment(GString *out, const char *lead, const char *text)
{
    size_t line_start = out->len;
    g_string_append_printf(out, "# %s", lead);
    for (const char *c = text; *c; c = g_utf8_next_char(c)) {
        gunichar letter = g_utf8_get_char(c);
        if (letter == ' ' && out->len - line_start > COMMENT_WIDTH) {
            line_start = out->len + 1;
            g_string_append(out, "\n#   ");
        } else if (g_unichar_isspace(letter)) {
            g_string_append_c(out, ' ');
        } else {
            g_string_append_unichar(out, g_unichar_isprint(letter) ? letter : '?');
        }
    }
    g_string_append_c(out, '\n');
}

static char *format_fragment(const Import *import)
{
    GString *out = g_string_new(NULL);
    g_autofree char *source = g_strdup_printf("%s (%s).", import->path, import->format);
    put_comment(out, "Imported from ", source);
    put_comment(out, "Name this file under 'include' in a scenario that sets ",
                import->format == IBNETDISCOVER_IMPORTER.name ? "servers.preset."
                                                              : "servers.count.");
    for (guint i = 0; i < import->assumptions->len; i++)
        put_comment(out, "Assumed: ", g_array_index(import->assumptions, Assumption, i).text);
    return g_string_free(g_string_append(out, import->yaml), FALSE);
}

/* A cluster's servers are all alike, so several files must agree. */
static const Import *import_all(Arena *arena, char *const *paths, GError **error)
{
    const Import *first = import_file(arena, paths[0], NULL, error);
    for (size_t i = 1; first && paths[i]; i++) {
        const Import *other = import_file(arena, paths[i], NULL, error);
        if (!other)
            return NULL;
        if (strcmp(first->yaml, other->yaml) != 0) {
            error_set(
                error, ERROR_INPUT, NULL,
                "'%s' and '%s' describe different servers or fabrics, and a scenario has one kind; "
                "import them one at a time",
                first->path, other->path);
            return NULL;
        }
    }
    return first;
}

static bool check_output(const Options *options, GError **error)
{
    struct stat output;
    struct stat input;
    if (!*options->output)
        return fail_input(error, "-o needs a file's name");
    if (stat(options->output, &output) != 0)
        return true;
    if (!S_ISREG(output.st_mode))
        return fail_input(error, "'%s' is not a plain file; name one, or leave -o out to print",
                          options->output);
    for (char **path = options->arguments; *path; path++)
        if (stat(*path, &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return fail_input(error, "-o would overwrite the input '%s'; choose another name",
                              *path);
    return true;
}

static int execute(const Options *options, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    if (options->output && !check_output(options, error))
        return exit_status_of(error);
    const Import *import = import_all(arena, options->arguments, error);
    if (!import)
        return exit_status_of(error);
    g_autofree char *text = format_fragment(import);
    g_autoptr(GError) cause = NULL;
    if (!options->output) {
        terminal_print(stdout, "%s", text);
    } else if (!g_file_set_contents_full(options->output, text, -1, G_FILE_SET_CONTENTS_CONSISTENT,
                                         0666, &cause)) {
        error_set(error, ERROR_ENVIRONMENT, NULL,
                  "cannot write '%s': %s; check the folder and the free space", options->output,
                  cause->message);
        return exit_status_of(error);
    }
    for (guint i = 0; i < import->assumptions->len; i++)
        terminal_print(stderr, "%s: assumed: %s\n", import->path,
                       g_array_index(import->assumptions, Assumption, i).text);
    return EXIT_RAN;
}

const Command IMPORT_COMMAND = {
    "import",
    "FILE...",
    "Turn nvidia-smi, npu-smi, NCCL or ibnetdiscover output into a scenario fragment",
    "  nvidia-smi topo -m > topo.txt\n"
    "  fabricsim import topo.txt -o server.yaml\n",
    OPTIONS_OUTPUT,
    execute,
};
