#include "scenarios/import/env_file.h"

#include <string.h>

#include "scenarios/import/shell_words.h"
#include "scenarios/import/text_file.h"

enum {
    MOST_VARIABLES = 1000
};

typedef struct {
    ShellReader reader;
    GPtrArray *library; /* Entry, in the order of their last assignments */
    uint32_t depth;     /* of branches, loops and functions */
    bool after_condition;
} Script;

static bool is_one_of(const char *word, const char *words)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    return g_strv_contains((const char *const *)list, word);
}

static bool is_conditional(const Script *self)
{
    return self->depth > 0 || self->after_condition;
}

static void forget(Script *self, const char *name)
{
    g_hash_table_remove(self->reader.variables, name);
    for (guint i = self->library->len; i-- > 0;)
        if (strcmp(((const Entry *)self->library->pdata[i])->key->text, name) == 0)
            g_ptr_array_remove_index(self->library, i);
}

/* `text` is NULL if only a shell could tell it. */
static void define(Script *self, const char *name, const char *text, Origin origin)
{
    Arena *arena = self->reader.arena;
    text = is_conditional(self) ? NULL : text;
    forget(self, name);
    g_hash_table_insert(self->reader.variables, (void *)name, (void *)text);
    if ((!g_str_has_prefix(name, "NCCL_") && !g_str_has_prefix(name, "HCCL_")) ||
        self->library->len > MOST_VARIABLES)
        return;
    Value *value = value_new(arena, text ? VALUE_SCALAR : VALUE_NULL, origin);
    value->text =
        text ? text
             : arena_printf(arena,
                            "%s %s, so it is simulated as unset; write a plain 'export %s=VALUE'",
                            name,
                            is_conditional(self) ? "is set in a branch, a loop or a function"
                                                 : "has a value that only a shell can work out",
                            name);
    Entry *entry = arena_array(arena, Entry, 1);
    *entry = (Entry){value_new_scalar(arena, name, origin), value};
    g_ptr_array_add(self->library, entry);
}

/* False if the word is no assignment. */
static bool assign(Script *self, const ShellToken *word)
{
    size_t length = shell_name_length(word->text);
    const char *sign = word->text + length;
    bool appends = g_str_has_prefix(sign, "+=");
    if (length == 0 || (*sign != '=' && !appends))
        return false;
    define(self, arena_printf(self->reader.arena, "%.*s", (int)length, word->text),
           word->needs_shell || appends ? NULL : sign + 1, word->origin);
    return true;
}

static void unset(Script *self, const ShellToken *word)
{
    if (!is_conditional(self))
        forget(self, word->text);
    else if (g_hash_table_contains(self->reader.variables, word->text))
        define(self, word->text, NULL, word->origin);
}

static void obey(Script *self, const GArray *command)
{
    const ShellToken *words = &g_array_index(command, ShellToken, 0);
    bool assigns = is_one_of(words[0].text, "export declare typeset readonly local env");
    bool launches = false;
    for (guint i = 1; i < command->len; i++) {
        const char *before = words[i - 1].text;
        launches |= strstr(before, "mpirun") || strstr(before, "mpiexec");
        if (strcmp(words[0].text, "unset") == 0)
            unset(self, &words[i]);
        else if (assigns || (launches && strcmp(before, "-x") == 0))
            assign(self, &words[i]);
    }
}

/* Takes a keyword or an assignment that stands before a command's name. */
static bool take_prefix(Script *self, const ShellToken *word)
{
    if (is_one_of(word->text, "if case for select while until {"))
        self->depth++;
    else if (is_one_of(word->text, "fi esac done }"))
        self->depth -= self->depth > 0;
    else
        return is_one_of(word->text, "then else elif do !") || assign(self, word);
    return true;
}

static bool read_commands(Script *self, GError **error)
{
    g_autoptr(GArray) command = g_array_new(FALSE, FALSE, sizeof(ShellToken));
    bool begun = false;
    for (ShellToken token = {0}; token.kind != SHELL_END;) {
        token = shell_next(&self->reader);
        if (token.kind == SHELL_UNCLOSED)
            return fail_at(error, &token.origin,
                           "a quote or a bracket that opens here is never closed; close it");
        if (token.kind == SHELL_WORD) {
            bool opens_function =
                command->len == 2 && strcmp(token.text, "{") == 0 &&
                strcmp(g_array_index(command, ShellToken, 0).text, "function") == 0;
            if (opens_function)
                g_array_set_size(command, 0);
            if (command->len > 0 || !take_prefix(self, &token))
                g_array_append_val(command, token);
            begun = true;
            continue;
        }
        if (command->len > 0)
            obey(self, command);
        g_array_set_size(command, 0);
        self->after_condition = token.kind == SHELL_CONDITION || (self->after_condition && !begun);
        begun = false;
    }
    return true;
}

const Value *env_file_parse(Arena *arena, const char *path, const char *text, GError **error)
{
    g_autoptr(GHashTable) variables = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) library = g_ptr_array_new();
    const char *commands = arena_adopt(arena, text_without_prompts(text), g_free);
    Script script = {{arena, commands, {path, 1, 1, LAYER_FILE}, variables}, library};
    Value *map = value_new(arena, VALUE_MAP, (Origin){path, 0, 0, LAYER_FILE});
    if (!read_commands(&script, error))
        return NULL;
    if (library->len > MOST_VARIABLES) {
        error_set(error, ERROR_INPUT, &map->origin,
                  "this sets over the limit of %d library variables; keep those that matter",
                  MOST_VARIABLES);
        return NULL;
    }
    for (guint i = 0; i < library->len; i++) {
        const Entry *entry = library->pdata[i];
        value_append(arena, map, entry->key, entry->value);
    }
    if (map->count == 0)
        map->text = "this file sets no NCCL_* or HCCL_* variable";
    return map;
}
