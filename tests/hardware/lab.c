#include "tests/hardware/lab.h"

GSubprocess *lab_start(Sandbox *sandbox, const char *arguments)
{
    g_autofree char *path = source_path("hardware/lab");
    g_autofree char *program = g_shell_quote(path);
    g_autofree char *line = g_strjoin(" ", program, arguments, NULL);
    g_autofree char *temporary = sandbox_path(sandbox, "tmp");
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_subprocess_launcher_set_cwd(launcher, sandbox->folder);
    g_subprocess_launcher_setenv(launcher, "TMPDIR", temporary, TRUE);
    g_auto(GStrv) words = NULL;
    GSubprocess *process = NULL;
    if (g_mkdir_with_parents(temporary, 0700) == 0 && g_shell_parse_argv(line, NULL, &words, NULL))
        process = g_subprocess_launcher_spawnv(launcher, (const char *const *)words, NULL);
    if (!process)
        g_error("cannot start %s", line);
    return process;
}

int lab_run(Sandbox *sandbox, const char *arguments)
{
    return sandbox_finish(sandbox, lab_start(sandbox, arguments));
}

char *lab_read(const Sandbox *sandbox, const char *name)
{
    g_autofree char *path = sandbox_path(sandbox, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}
