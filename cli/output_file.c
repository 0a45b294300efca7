#include "cli/output_file.h"

#include <sys/stat.h>
#include <unistd.h>

bool is_one_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;
    g_autofree char *first_in_full = g_canonicalize_filename(first, NULL);
    g_autofree char *second_in_full = g_canonicalize_filename(second, NULL);
    return g_str_equal(first_in_full, second_in_full) ||
           (stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
            a.st_ino == b.st_ino);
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

bool output_file_check(const char *flag, const char *path, const Options *options,
                       const Value *written, GError **error)
{
    if (!*path)
        return fail_input(error, "%s needs a file's name", flag);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    if (is_one_file(path, options->argument) || is_one_file(path, options->database) ||
        (written && draws_on(written, path, seen)))
        return fail_input(
            error, "%s %s would overwrite an input or the database; name another file", flag, path);
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail_input(error, "%s %s is not a plain file; name another", flag, path);
    g_autofree char *folder = g_path_get_dirname(path);
    return access(folder, W_OK) == 0 ||
           fail_environment(error, "cannot write %s; check that its folder exists and is writable",
                            path);
}

bool output_file_write(const char *path, const char *text, GError **error)
{
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents(path, text, -1, &cause) ||
           fail_environment(error, "cannot write %s: %s; check its folder and the disk's space",
                            path, cause->message);
}
