#include "cli/terminal.h"

void terminal_print(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (char *c = text; *c; c++)
        if (g_ascii_iscntrl(*c) && *c != '\n' && *c != '\t')
            *c = '?';
    /* Where both streams go to one place, they keep their order. main() checks for errors. */
    if (stream == stderr)
        (void)fflush(stdout);
    (void)fputs(text, stream);
}
