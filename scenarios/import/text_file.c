#include "scenarios/import/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "scenarios/import/typography.h"
#include "sim/base/units.h"

enum {
    ESCAPE = 0x1b
};

/* `c` follows an escape character. No sequence goes beyond its line. */
static const char *skip_escape(const char *c)
{
    if (*c == ']') {
        c += strcspn(c, "\a\033\r\n"); /* a window's title */
        return c;
    }
    char last_parameter = *c == '[' ? '?' : '/';
    c += *c == '[';
    while (*c >= ' ' && *c <= last_parameter)
        c++;
    return g_ascii_isgraph(*c) ? c + 1 : c;
}

static char *strip_controls(const char *text)
{
    GString *clean = g_string_sized_new(strlen(text));
    for (const char *c = text; *c;) {
        if (*c >= ' ' && *c <= '~') {
            g_string_append_c(clean, *c++);
            continue;
        }
        gunichar letter = g_utf8_get_char(c);
        c = g_utf8_next_char(c);
        if (letter == ESCAPE) {
            c = skip_escape(c);
        } else if (letter == '\r' || letter == '\n') {
            /* A recorded terminal session may end a line with several returns. */
            c += letter == '\r' ? strspn(c, "\r") : 0;
            c += letter == '\r' && *c == '\n';
            g_string_append_c(clean, '\n');
        } else if (letter == '\t' || g_unichar_isprint(letter)) {
            g_string_append_unichar(clean, letter);
        }
    }
    return g_string_free(clean, FALSE);
}

/* Markdown's, around what was copied from a page or a chat. */
static void blank_fences(char *text)
{
    for (char *line = text; *line; line += *line == '\n') {
        size_t length = strcspn(line, "\n");
        if (strncmp(line, "```", 3) == 0)
            memset(line, ' ', length);
        line += length;
    }
}

/* On failure, `*used` is the number of bytes that could be decoded. Asking for it also lets a file
 * end in the middle of a character. */
static char *decode(const char *bytes, size_t length, gsize *used)
{
    bool wide = length >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
    gsize written = 0;
    g_autofree char *decoded =
        g_convert(bytes, (gssize)length, "UTF-8", wide ? "UTF-16" : "UTF-8", used, &written, NULL);
    if (!decoded || !g_utf8_validate_len(decoded, written, NULL))
        return NULL;
    g_autofree char *visible = strip_controls(decoded);
    blank_fences(visible);
    return typography_undo(visible);
}

char *text_clean(const char *bytes, size_t length)
{
    gsize used = 0;
    return decode(bytes, length, &used);
}

/* Past a user's, host's or environment's name, if `ending` follows it. Otherwise NULL. */
static const char *after_name(const char *text, const char *ending)
{
    const char *c = text;
    while (g_ascii_isalnum(*c) || *c == '_' || *c == '.' || *c == '-')
        c++;
    return c > text && strncmp(c, ending, strlen(ending)) == 0 ? c + strlen(ending) : NULL;
}

/* The last sign of "$", "PS C:\>", "[me@host ~]#" or "me@host:~$", or NULL or the line's end. */
static const char *prompt_sign(const char *line)
{
    if (*line == '$')
        return line;
    if (strncmp(line, "PS ", 3) == 0 && g_ascii_isupper(line[3]) && line[4] == ':')
        return line + strcspn(line, ">\n");
    const char *host = after_name(line + (*line == '['), "@");
    bool fits = host && (*line == '[' || after_name(host, ":~") || after_name(host, ":/"));
    return fits ? host + strcspn(host, "$#\n") : NULL;
}

/* What was typed, or NULL if the line has no prompt. "(base) " may stand before one. */
static const char *after_prompt(const char *line)
{
    const char *in_environment = *line == '(' ? after_name(line + 1, ") ") : NULL;
    const char *sign = prompt_sign(in_environment ? in_environment : line);
    if (!sign || !g_ascii_isgraph(*sign) || (sign[1] && !g_ascii_isspace(sign[1])))
        return NULL;
    return sign + 1 + (sign[1] == ' ');
}

static char *drop_prompts(const char *text, bool keeps_commands)
{
    GString *kept = g_string_sized_new(strlen(text));
    for (const char *c = text; *c;) {
        const char *command = after_prompt(c);
        for (c = command ? command : c; *c && *c != '\n'; c++)
            if (!command || keeps_commands)
                g_string_append_c(kept, *c);
        if (*c)
            g_string_append_c(kept, *c++);
    }
    return g_string_free(kept, FALSE);
}

char *text_without_prompts(const char *text)
{
    return drop_prompts(text, true);
}

char *text_without_commands(const char *text)
{
    return drop_prompts(text, false);
}

static void refuse_bytes(const char *path, const GString *bytes, size_t used,
                         const Origin *named_at, GError **error)
{
    if (memchr(bytes->str, '\0', bytes->len)) {
        error_set(error, ERROR_INPUT, named_at,
                  "'%s' is not text; unpack it, or save it as plain text or CSV in UTF-8", path);
        return;
    }
    Origin origin = {path, 1, 1, LAYER_FILE};
    for (size_t i = 0; i < used; i++) {
        origin.line += bytes->str[i] == '\n';
        origin.column = bytes->str[i] == '\n' ? 1 : origin.column + 1;
    }
    error_set(error, ERROR_INPUT, &origin,
              "this is not UTF-8; save the file as UTF-8, or convert it from its encoding, as with "
              "'iconv -f GBK -t UTF-8'");
}

/* Stops soon after `most` bytes, since a device may never end. Returns an errno, or 0. */
static int read_bytes(const char *path, size_t most, GString *bytes)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return errno;
    char block[16384];
    for (size_t got = 1; got > 0 && bytes->len <= most;) {
        got = fread(block, 1, sizeof block, file);
        g_string_append_len(bytes, block, (gssize)got);
    }
    int problem = ferror(file) ? errno : 0;
    (void)fclose(file);
    return problem;
}

char *text_file_read(const char *path, unsigned most_mib, const Origin *named_at, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    size_t most = (size_t)most_mib * MIB;
    int problem = read_bytes(path, most, bytes);
    gsize used = 0;
    char *text = problem || bytes->len > most ? NULL : decode(bytes->str, bytes->len, &used);
    if (problem)
        error_set(error, ERROR_INPUT, named_at, "cannot read '%s': %s; check the path%s", path,
                  g_strerror(problem),
                  named_at ? ", which is relative to the file that names it" : "");
    else if (bytes->len > most)
        error_set(error, ERROR_INPUT, named_at,
                  "'%s' is over the limit of %u MiB; keep only the part that is wanted", path,
                  most_mib);
    else if (!text)
        refuse_bytes(path, bytes, used, named_at, error);
    return text;
}

/* An option has no lines, and its paths start from the working directory. */
char *path_named_at(const char *name, const Origin *origin)
{
    g_autofree char *folder = origin->line ? g_path_get_dirname(origin->source) : NULL;
    return !folder || strcmp(folder, ".") == 0 || g_path_is_absolute(name)
               ? g_strdup(name)
               : g_build_filename(folder, name, NULL);
}
