/* Runs the real fabricsim, named by $FABRICSIM, in a temporary folder. */
#pragma once

#include <json-glib/json-glib.h>
#include <stdbool.h>

typedef struct {
    char *folder;
    int64_t file_size_limit; /* of the processes started from now on; 0 for none */
    int stderr_fd;           /* given to the next process in place of a pipe; 0 for none */
    int stdout_fd;           /* likewise */
    int status;              /* of the last process to end; minus the signal that killed it */
    char *out;
    char *err;
} Sandbox;

Sandbox *sandbox_new(void);
void sandbox_free(Sandbox *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

/* The caller frees the path. */
char *sandbox_path(const Sandbox *self, const char *name);
void sandbox_write(const Sandbox *self, const char *name, const char *text);
void sandbox_write_bytes(const Sandbox *self, const char *name, const void *bytes, size_t length);
GBytes *sandbox_read(const Sandbox *self, const char *name);

/* `arguments` are split as a shell would. sandbox_finish() frees the process. */
GSubprocess *sandbox_start(Sandbox *self, const char *arguments);
int sandbox_finish(Sandbox *self, GSubprocess *process);
int sandbox_run(Sandbox *self, const char *arguments);

/* The last output, as JSON. Ends the program if it is not. */
JsonNode *sandbox_json(const Sandbox *self);

/* The last output as JSON text, without what may differ: `study`, `id` and `host`. */
char *sandbox_stable_json(const Sandbox *self);

/* Runs SQL on fabricsim.db, or `name`. Returns the rows as "a|b\n", or NULL on failure. */
char *sandbox_sql(const Sandbox *self, const char *name, const char *sql);

/* A path in the source tree, named by $FABRICSIM_SOURCE. The caller frees it. */
char *source_path(const char *name);

#define CHECK_RUNS(sandbox, arguments, want)                                        \
    do {                                                                            \
        int status_ = sandbox_run(sandbox, arguments);                              \
        CHECK_THAT(status_ == (want), "'%s' ended with %d: %s", arguments, status_, \
                   (sandbox)->err);                                                 \
    } while (0)

#define CHECK_SQL(sandbox, sql, want)                             \
    do {                                                          \
        g_autofree char *rows_ = sandbox_sql(sandbox, NULL, sql); \
        CHECK_TEXT(rows_, want);                                  \
    } while (0)
