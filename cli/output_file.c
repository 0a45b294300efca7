#define _DEFAULT_SOURCE // NOLINT: the C library's own switch, for realpath()
#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scenarios/load/key_path.h"

static bool is_one_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;
    g_autofree char *first_in_full = g_canonicalize_filename(first, NULL);
    g_autofree char *second_in_full = g_canonicalize_filename(second, NULL);
    return g_str_equal(first_in_full, second_in_full) ||
           (stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
            a.st_ino == b.st_ino);
}

/* No value comes from these files, so they are no value's origin. */
static bool names_job_file(const Value *written, const char *path)
{
    static const char *const KEYS[] = {"graph", "training.workload"};
    const Value *jobs = value_get(written, "jobs");
    for (uint32_t i = 0; jobs && i < jobs->count; i++) {
        for (size_t key = 0; key < G_N_ELEMENTS(KEYS); key++) {
            const Value *name = value_at(jobs->entries[i].value, KEYS[key]);
            if (value_is(name, VALUE_SCALAR) && is_one_file(name->text, path))
                return true;
        }
    }
    return false;
}

static bool draws_on(const Value *value, const char *path, GHashTable *seen)
{
    const char *source = value->origin.source;
    if (source && origin_is_user(&value->origin) && g_hash_table_add(seen, (void *)source) &&
        is_one_file(source, path))
        return true;
    for (uint32_t i = 0; i < value->count; i++)
        if (draws_on(value->entries[i].value, path, seen))
            return true;
    return false;
}

static bool is_input(const char *path, const Options *options, const Value *written)
{
    for (char **input = options->arguments; input && *input; input++)
        if (is_one_file(path, *input))
            return true;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    return is_one_file(path, options->database) ||
           (written && (draws_on(written, path, seen) || names_job_file(written, path)));
}

/* A symbolic link stays one, and the file behind it is replaced. The caller frees the name. */
static char *destination_of(const char *path)
{
    char *real = realpath(path, NULL);
    char *name = g_strdup(real ? real : path);
    free(real);
    return name;
}

bool output_file_check(const char *flag, const char *path, const Options *options,
                       const Value *written, GError **error)
{
    if (!*path)
        return fail_input(error, "%s needs a file's name", flag);
    if (is_input(path, options, written))
        return fail_input(
            error, "%s %s would overwrite an input or the database; name another file", flag, path);
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail_input(error, "%s %s is not a plain file; name another", flag, path);
    if (access(path, W_OK) != 0 && errno == EACCES)
        return fail_environment(error, "cannot write %s: it is protected; name another file", path);
    g_autofree char *destination = destination_of(path);
    g_autofree char *folder = g_path_get_dirname(destination);
    return access(folder, W_OK) == 0 ||
           fail_environment(error, "cannot write %s; check that its folder exists and is writable",
                            path);
}

bool output_file_fail(const char *path, int cause, GError **error)
{
    return fail_environment(error, "cannot write %s: %s; check its folder and the disk's space",
                            path, g_strerror(cause));
}

/* In the folder of `destination`, and no more readable than it. The caller frees `name`. */
static FILE *open_beside(const char *destination, char **name)
{
    g_autofree char *folder = g_path_get_dirname(destination);
    *name = g_build_filename(folder, ".fabricsim.XXXXXX", NULL);
    struct stat former;
    bool replaces = stat(destination, &former) == 0;
    int descriptor = g_mkstemp_full(*name, O_RDWR | O_CLOEXEC, replaces ? 0600 : 0666);
    if (descriptor >= 0 && replaces)
        (void)fchmod(descriptor, former.st_mode & 0777); /* not every file system has modes */
    return descriptor < 0 ? NULL : fdopen(descriptor, "w+");
}

FILE *output_file_spool(const char *path, GError **error)
{
    g_autofree char *destination = destination_of(path);
    g_autofree char *name = NULL;
    FILE *spool = open_beside(destination, &name);
    if (spool)
        (void)unlink(name);
    else
        output_file_fail(path, errno, error);
    return spool;
}

bool output_file_fill(const char *path, FileFiller fill, const void *context, GError **error)
{
    g_autofree char *destination = destination_of(path);
    g_autofree char *name = NULL;
    FILE *file = open_beside(destination, &name);
    if (!file)
        return output_file_fail(path, errno, error);
    bool whole =
        fill(file, context) && fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
    int cause = errno;
    bool closed = fclose(file) == 0;
    if (whole && closed && rename(name, destination) == 0)
        return true;
    cause = whole ? errno : cause;
    (void)unlink(name);
    return output_file_fail(path, cause, error);
}

static bool put_text(FILE *file, const void *text)
{
    return fputs(text, file) >= 0;
}

bool output_file_write(const char *path, const char *text, GError **error)
{
    return output_file_fill(path, put_text, text, error);
}
