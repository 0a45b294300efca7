#include "scenarios/import/text_file.h"

#include <string.h>

#include "scenarios/import/file_bytes.h"
#include "scenarios/import/typography.h"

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
    bool wide = bytes_are_wide(bytes, length);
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
    if (bytes_are_wide(bytes->str, bytes->len)) {
        error_set(error, ERROR_INPUT, named_at,
                  "'%s' is not text: it begins like UTF-16, but is damaged; save it as UTF-8",
                  path);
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

static bool is_plain_ascii(const GString *bytes)
{
    for (const char *c = bytes->str; c < bytes->str + bytes->len; c++)
        if ((*c < ' ' || *c > '~') && *c != '\n' && *c != '\t')
            return false;
    return true;
}

char *text_file_read(const char *path, unsigned most_mib, const Origin *named_at, GError **error)
{
    g_autoptr(GString) bytes = file_bytes_read(path, most_mib, named_at, error);
    if (!bytes)
        return NULL;
    /* Large logs mostly are, and then need no copy. */
    if (is_plain_ascii(bytes)) {
        blank_fences(bytes->str);
        return g_string_free(g_steal_pointer(&bytes), FALSE);
    }
    gsize used = 0;
    char *text = decode(bytes->str, bytes->len, &used);
    if (!text)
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
