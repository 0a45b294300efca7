#include "scenarios/import/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "sim/base/units.h"

enum {
    ESCAPE = 0x1b,
    NO_BREAK_SPACE = 0xa0,
    BYTE_ORDER_MARK = 0xfeff
};

/* Without a mark, UTF-16 shows by the zero half of its first two characters. */
static const char *wide_encoding_of(const guchar *bytes, size_t length)
{
    if (length < 4)
        return NULL;
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1] && bytes[2] && !bytes[3]))
        return "UTF-16LE";
    if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1] && !bytes[2] && bytes[3]))
        return "UTF-16BE";
    return NULL;
}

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
        gunichar letter = g_utf8_get_char(c);
        c = g_utf8_next_char(c);
        if (letter == ESCAPE) {
            c = skip_escape(c);
        } else if (letter == '\r' || letter == '\n') {
            /* A recorded terminal session may end a line with several returns. */
            c += letter == '\r' ? strspn(c, "\r") : 0;
            c += letter == '\r' && *c == '\n';
            g_string_append_c(clean, '\n');
        } else if (letter == '\t' || (!g_unichar_iscntrl(letter) && letter != BYTE_ORDER_MARK)) {
            g_string_append_unichar(clean, letter == NO_BREAK_SPACE ? ' ' : letter);
        }
    }
    return g_string_free(clean, FALSE);
}

char *text_clean(const char *bytes, size_t length)
{
    const char *encoding = wide_encoding_of((const guchar *)bytes, length);
    g_autofree char *narrow = NULL;
    if (encoding) {
        gsize used = 0; /* asking for it lets a file end in the middle of a character */
        bytes = narrow = g_convert(bytes, (gssize)length, "UTF-8", encoding, &used, &length, NULL);
    }
    if (!bytes || memchr(bytes, '\0', length))
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(bytes, (gssize)length);
    return strip_controls(valid);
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
    char *text = problem || bytes->len > most ? NULL : text_clean(bytes->str, bytes->len);
    if (problem)
        error_set(error, ERROR_INPUT, named_at, "cannot read '%s': %s; check the path%s", path,
                  g_strerror(problem),
                  named_at ? ", which is relative to the file that names it" : "");
    else if (bytes->len > most)
        error_set(error, ERROR_INPUT, named_at,
                  "'%s' is over the limit of %u MiB; keep only the part that is wanted", path,
                  most_mib);
    else if (!text)
        error_set(error, ERROR_INPUT, named_at,
                  "'%s' is not text; unpack it, or save the tool's output as plain text", path);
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
