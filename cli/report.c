#include "analysis/report/report.h"

#include "cli/output_file.h"
#include "cli/terminal.h"

static int execute(const Options *options, GError **error)
{
    const char *path = options->output ? options->output : "report.html";
    /* The arguments name studies, so the database is the only input. */
    Options inputs = {.database = options->database};
    if (!output_file_check("-o", path, &inputs, NULL, error))
        return exit_status_of(error);
    g_autoptr(Database) database = database_open(options->database, DATABASE_READ, error);
    g_autofree char *page = database
                                ? report_make(database, (const char *const *)options->arguments,
                                              options->baseline, error)
                                : NULL;
    if (page && output_file_write(path, page, error))
        terminal_print(stdout, "Wrote %s\n", path);
    return exit_status_of(error);
}

const Command REPORT_COMMAND = {
    "report",
    "[STUDY]...",
    "Write the latest study, or any STUDY, STUDY:DESIGN or run:ID, as one HTML page",
    "  fabricsim report                      # writes report.html\n"
    "  fabricsim report 3 4 -o measured.html\n"
    "  fabricsim report run:17\n",
    OPTIONS_DATABASE | OPTIONS_OUTPUT | OPTIONS_BASELINE,
    execute,
};
