#include "tests/support/program.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static const char *required_variable(const char *name)
{
    const char *value = g_getenv(name);
    if (!value)
        g_error("%s is not set; use tests/run", name);
    return value;
}

char *source_path(const char *name)
{
    return g_canonicalize_filename(name, required_variable("FABRICSIM_SOURCE"));
}

Sandbox *sandbox_new(void)
{
    Sandbox *self = g_new0(Sandbox, 1);
    self->folder = g_dir_make_tmp("fabricsim-test-XXXXXX", NULL);
    g_assert(self->folder);
    return self;
}

static void remove_tree(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        remove_tree(inner);
    }
    (void)g_remove(path);
}

void sandbox_free(Sandbox *self)
{
    remove_tree(self->folder);
    g_free(self->folder);
    g_free(self->out);
    g_free(self->err);
    g_free(self);
}

char *sandbox_path(const Sandbox *self, const char *name)
{
    return g_build_filename(self->folder, name, NULL);
}

void sandbox_write_bytes(const Sandbox *self, const char *name, const void *bytes, size_t length)
{
    g_autofree char *path = sandbox_path(self, name);
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0700) != 0 ||
        !g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                  NULL))
        g_error("cannot write %s", path);
}

void sandbox_write(const Sandbox *self, const char *name, const char *text)
{
    sandbox_write_bytes(self, name, text, strlen(text));
}

GBytes *sandbox_read(const Sandbox *self, const char *name)
{
    g_autofree char *path = sandbox_path(self, name);
    char *bytes = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &bytes, &length, NULL))
        g_error("cannot read %s", path);
    return g_bytes_new_take(bytes, length);
}

static void prepare_child(void *data)
{
    const Sandbox *self = data;
    /* Some tests start runs that would last for hours. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    rlim_t limit = (rlim_t)self->file_size_limit;
    if (limit)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit});
}

GSubprocess *sandbox_start(Sandbox *self, const char *arguments)
{
    g_autofree char *absolute = g_canonicalize_filename(required_variable("FABRICSIM"), NULL);
    g_autofree char *program = g_shell_quote(absolute);
    g_autofree char *line = g_strjoin(" ", program, arguments, NULL);
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new((self->stdout_fd ? 0 : G_SUBPROCESS_FLAGS_STDOUT_PIPE) |
                                  (self->stderr_fd ? 0 : G_SUBPROCESS_FLAGS_STDERR_PIPE));
    if (self->stdout_fd)
        g_subprocess_launcher_take_stdout_fd(launcher, self->stdout_fd);
    if (self->stderr_fd)
        g_subprocess_launcher_take_stderr_fd(launcher, self->stderr_fd);
    self->stdout_fd = self->stderr_fd = 0;
    g_subprocess_launcher_set_cwd(launcher, self->folder);
    g_subprocess_launcher_setenv(launcher, "G_DEBUG", "fatal-warnings", TRUE);
    g_subprocess_launcher_set_child_setup(launcher, prepare_child, self, NULL);
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) error = NULL;
    GSubprocess *process =
        g_shell_parse_argv(line, NULL, &words, &error)
            ? g_subprocess_launcher_spawnv(launcher, (const char *const *)words, &error)
            : NULL;
    if (!process)
        g_error("%s: %s", line, error->message);
    return process;
}

int sandbox_finish(Sandbox *self, GSubprocess *process)
{
    g_clear_pointer(&self->out, g_free);
    g_clear_pointer(&self->err, g_free);
    g_autoptr(GError) error = NULL;
    if (!g_subprocess_communicate_utf8(process, NULL, NULL, &self->out, &self->err, &error))
        g_error("%s", error->message);
    self->status = g_subprocess_get_if_exited(process) ? g_subprocess_get_exit_status(process)
                                                       : -g_subprocess_get_term_sig(process);
    g_object_unref(process);
    return self->status;
}

int sandbox_run(Sandbox *self, const char *arguments)
{
    return sandbox_finish(self, sandbox_start(self, arguments));
}

JsonNode *sandbox_json(const Sandbox *self)
{
    JsonNode *root = json_from_string(self->out, NULL);
    if (!root)
        g_error("not JSON:\n%s\n%s", self->out, self->err);
    return root;
}

char *sandbox_stable_json(const Sandbox *self)
{
    g_autoptr(JsonNode) root = sandbox_json(self);
    json_object_remove_member(json_node_get_object(root), "study");
    JsonArray *runs = json_object_get_array_member(json_node_get_object(root), "runs");
    for (guint i = 0; i < json_array_get_length(runs); i++) {
        json_object_remove_member(json_array_get_object_element(runs, i), "id");
        json_object_remove_member(json_array_get_object_element(runs, i), "host");
    }
    return json_to_string(root, FALSE);
}

static int append_row(void *rows, int count, char **cells, char **names)
{
    for (int i = 0; i < count; i++)
        g_string_append_printf(rows, "%s%c", cells[i] ? cells[i] : "", i + 1 < count ? '|' : '\n');
    return 0;
}

char *sandbox_sql(const Sandbox *self, const char *name, const char *sql)
{
    g_autofree char *path = sandbox_path(self, name ? name : "fabricsim.db");
    GString *rows = g_string_new(NULL);
    sqlite3 *connection = NULL;
    bool done = sqlite3_open(path, &connection) == SQLITE_OK &&
                sqlite3_busy_timeout(connection, 60000) == SQLITE_OK &&
                sqlite3_exec(connection, sql, append_row, rows, NULL) == SQLITE_OK;
    sqlite3_close(connection);
    return g_string_free(rows, !done);
}
