#include "scenarios/import/shell_script.h"

#include <string.h>

#include "scenarios/import/config_file.h"
#include "scenarios/import/shell_words.h"
#include "scenarios/import/text_file.h"

enum {
    DEEPEST_BLOCK = 32,
    MOST_WORK = 8 << 20, /* bytes read and made, with every loop unrolled */
    WORK_PER_WORD = 16,
    LONGEST_RANGE = 1024,
    LONGEST_PATTERN = 256
};

typedef enum {
    RUNS,
    MAY_RUN,
    PASSED_OVER, /* a function's body, where it is defined */
} Mode;

typedef struct {
    ShellReader body;
    bool called;
} Function;

typedef struct {
    ShellReader reader;
    GHashTable *functions;
    GPtrArray *definitions; /* Function, in order */
    GRegex *range;
    const ShellClient *client;
    GArray *here_documents;   /* ShellReader */
    const char *last_pattern; /* of the last command, if that was grep */
    const char *unless_found; /* for the commands being read */
    size_t work;
    unsigned depth;
    bool may_have_ended;
    GError *error;
} Walker;

typedef struct {
    ShellToken token;
    const char *raw; /* as written */
    bool redirected; /* the word is a file or a stream, not an argument */
    bool is_output;
} Piece;

static void walk_block(Walker *self, const char *closer, Mode mode);

bool shell_word_is_known(const char *word)
{
    return !strpbrk(word, "$`");
}

static bool is_one_of(const char *word, const char *spaced_words)
{
    size_t length = strlen(word);
    for (const char *at = spaced_words; *at; at += strspn(at, " ")) {
        size_t other = strcspn(at, " ");
        if (other == length && strncmp(at, word, length) == 0)
            return true;
        at += other;
    }
    return false;
}

static void give_up(Walker *self, const Origin *origin, const char *message)
{
    if (!self->error)
        error_set(&self->error, ERROR_INPUT, origin, "%s", message);
}

static void spend(Walker *self, size_t bytes)
{
    self->work += bytes + WORK_PER_WORD;
    if (self->work > MOST_WORK)
        give_up(self, &self->reader.origin,
                "with its loops unrolled this script is over the limit of 8 MiB; keep the commands "
                "that set up the network");
}

static Piece next_piece(Walker *self)
{
    ShellReader *reader = &self->reader;
    const char *before = reader->rest;
    for (reader->rest += strspn(reader->rest, " \t"); g_str_has_prefix(reader->rest, "\\\n");
         reader->origin.line++)
        reader->rest += 2 + strspn(reader->rest + 2, " \t");
    const char *start = reader->rest;
    const char *sign = start + (g_ascii_isdigit(*start) || *start == '&');
    Piece piece = {.redirected = *sign == '>' || *start == '<',
                   .is_output = *sign == '>' && *start != '2'};
    if (*sign == '>') {
        reader->rest = sign + strspn(sign, ">");
        piece.is_output &= *reader->rest != '&';
        reader->rest += *reader->rest == '&';
        start = reader->rest + strspn(reader->rest, " \t");
    }
    piece.token = shell_next(reader);
    if (reader->here_text) {
        ShellReader body = {reader->arena, reader->here_text, reader->origin, reader->variables};
        body.origin.line = reader->here_line;
        g_array_append_val(self->here_documents, body);
        reader->here_text = NULL;
    }
    if (piece.token.kind == SHELL_UNCLOSED)
        give_up(self, &piece.token.origin,
                "a quote or a bracket that opens here is never closed; close it");
    spend(self, (size_t)(reader->rest - before) + strlen(piece.token.text));
    if (self->error)
        piece.token = (ShellToken){SHELL_END, reader->origin, ""};
    piece.raw = arena_printf(reader->arena, "%.*s", (int)MAX(reader->rest - start, 0), start);
    return piece;
}

/* {0..7}, {a,b} and $(seq 0 7). False if the word has none. */
static bool expand_range(Walker *self, const char *word, GPtrArray *words)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!strpbrk(word, "{(`") || strlen(word) > LONGEST_PATTERN ||
        !g_regex_match(self->range, word, 0, &match))
        return false;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    g_auto(GStrv) items = text_split(parts[2], ",. ");
    int64_t first = 0;
    int64_t last = 0;
    bool listed = strchr(parts[2], ',') != NULL;
    if (listed)
        last = (int64_t)g_strv_length(items) - 1;
    else if (!config_number(items[0], 0, INT32_MAX, &first) ||
             !config_number(items[1], first, first + LONGEST_RANGE, &last))
        return false;
    for (int64_t i = first; i <= last && !self->error; i++) {
        g_autofree char *item = listed ? g_strdup(items[i]) : g_strdup_printf("%d", (int)i);
        g_ptr_array_add(words,
                        arena_printf(self->reader.arena, "%s%s%s", parts[1], item, parts[3]));
        spend(self, strlen(word));
    }
    return true;
}

/* An array is kept as its words with spaces between. */
static const char *whole_array(const Walker *self, const char *word)
{
    if (!g_str_has_prefix(word, "${"))
        return NULL;
    size_t length = shell_name_length(word + 2);
    g_autofree char *name = g_strndup(word + 2, length);
    return is_one_of(word + 2 + length, "[@]} [*]}")
               ? g_hash_table_lookup(self->reader.variables, name)
               : NULL;
}

static void add_words(Walker *self, const Piece *piece, GPtrArray *words)
{
    const char *text = piece->token.text;
    const char *array = whole_array(self, text);
    bool quoted = strpbrk(piece->raw, "\"'") != NULL;
    if (!array && !quoted && expand_range(self, text, words))
        return;
    if (!array && (quoted || piece->token.needs_shell)) {
        g_ptr_array_add(words, (void *)text);
        return;
    }
    g_auto(GStrv) fields = text_split(array ? array : text, " \t\n");
    for (char **field = fields; *field; field++) {
        g_ptr_array_add(words, arena_text(self->reader.arena, *field));
        spend(self, strlen(*field));
    }
}

/* Up to the end of the command, which is returned. */
static Piece read_words(Walker *self, Piece piece, GPtrArray *words, const char **output)
{
    for (; piece.token.kind == SHELL_WORD; piece = next_piece(self)) {
        if (piece.is_output && output)
            *output = piece.token.text;
        else if (!piece.redirected)
            add_words(self, &piece, words);
    }
    return piece;
}

static const char *read_array(Walker *self)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    Piece piece = next_piece(self);
    while (piece.token.kind != SHELL_END && strcmp(piece.raw, ")") != 0)
        piece = read_words(self, next_piece(self), items, NULL);
    g_ptr_array_add(items, NULL);
    return arena_adopt(self->reader.arena, g_strjoinv(" ", (char **)items->pdata), g_free);
}

/* False if the word is no assignment. */
static bool assign(Walker *self, const Piece *piece, Mode mode)
{
    size_t length = shell_name_length(piece->token.text);
    const char *sign = piece->token.text + length;
    if (length == 0 || (*sign != '=' && !g_str_has_prefix(sign, "+=")))
        return false;
    const char *value = piece->token.needs_shell ? "$" : sign + 1;
    if (*self->reader.rest == '(')
        value = read_array(self);
    value = *sign == '+' ? "$" : value;
    if (mode == PASSED_OVER)
        return true;
    char *name = arena_printf(self->reader.arena, "%.*s", (int)length, piece->token.text);
    g_hash_table_insert(self->reader.variables, name,
                        mode == RUNS && shell_word_is_known(value) ? (void *)value : NULL);
    char *words[] = {arena_text(self->reader.arena, "export"),
                     arena_printf(self->reader.arena, "%s=%s", name, value), NULL};
    self->client->visit(&(ShellCommand){words, 2, NULL, piece->token.origin.line, mode == RUNS},
                        self->client->context);
    return true;
}

static void walk_for(Walker *self, Mode mode)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    Piece piece = read_words(self, next_piece(self), words, NULL);
    while (piece.token.kind != SHELL_END && strcmp(piece.raw, "do") != 0)
        piece = next_piece(self);
    ShellReader body = self->reader;
    guint first = 2; /* after "NAME in" */
    if (words->len <= first || mode != RUNS) {
        if (words->len > 0 && mode != PASSED_OVER)
            g_hash_table_insert(body.variables, words->pdata[0], NULL);
        walk_block(self, "done", mode);
        return;
    }
    for (guint i = first; i < words->len && !self->error; i++) {
        char *item = words->pdata[i];
        g_hash_table_insert(body.variables, words->pdata[0],
                            shell_word_is_known(item) ? item : NULL);
        self->reader = body;
        walk_block(self, "done", mode);
    }
}

static void define_function(Walker *self, const char *name)
{
    Piece piece = next_piece(self);
    while (piece.token.kind == SHELL_SEPARATOR)
        piece = next_piece(self);
    if (strcmp(piece.raw, "{") != 0) {
        give_up(self, &piece.token.origin,
                "only a function in braces can be read; write NAME() { }");
        return;
    }
    Function *function = arena_array(self->reader.arena, Function, 1);
    function->body = self->reader;
    g_hash_table_insert(self->functions, (void *)name, function);
    g_ptr_array_add(self->definitions, function);
    walk_block(self, "}", PASSED_OVER);
}

static void walk_elsewhere(Walker *self, ShellReader start, const char *closer, Mode mode)
{
    ShellReader caller = self->reader;
    self->reader = start;
    walk_block(self, closer, mode);
    self->reader = caller;
}

static void call(Walker *self, Function *function, const ShellCommand *command, Mode mode)
{
    static const char *const NAMES[] = {"1", "2", "3", "4", "5", "6", "7", "8", "9"};
    void *saved[G_N_ELEMENTS(NAMES)];
    GHashTable *variables = self->reader.variables;
    for (guint i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        saved[i] = g_hash_table_lookup(variables, NAMES[i]);
        char *word = i + 1 < command->count ? command->words[i + 1] : NULL;
        g_hash_table_insert(variables, (void *)NAMES[i],
                            word && shell_word_is_known(word) ? word : NULL);
    }
    function->called = true;
    walk_elsewhere(self, function->body, "}", mode);
    for (guint i = 0; i < G_N_ELEMENTS(NAMES); i++)
        g_hash_table_insert(variables, (void *)NAMES[i], saved[i]);
}

static void obey(Walker *self, const ShellCommand *command, Mode mode)
{
    char **words = command->words;
    Function *function = g_hash_table_lookup(self->functions, words[0]);
    if (function) {
        call(self, function, command, mode);
    } else if (command->count == 3 && is_one_of(words[0], "sh bash") &&
               strcmp(words[1], "-c") == 0) {
        ShellReader inner = {self->reader.arena, words[2], self->reader.origin,
                             self->reader.variables};
        inner.origin.line = command->line;
        walk_elsewhere(self, inner, NULL, mode);
    } else {
        self->may_have_ended |= mode == RUNS && strcmp(words[0], "exit") == 0;
        bool forgets = is_one_of(words[0], "unset read");
        for (guint i = 1; forgets && i < command->count; i++)
            g_hash_table_insert(self->reader.variables, words[i], NULL);
        self->client->visit(command, self->client->context);
    }
}

/* Passes a prompt, sudo and its like, and assignments. */
static Piece skip_prefixes(Walker *self, Piece piece, Mode mode)
{
    for (bool wrapped = false; piece.token.kind == SHELL_WORD; piece = next_piece(self)) {
        if (is_one_of(piece.raw, "$ sudo env exec time export declare readonly local typeset"))
            wrapped = true;
        else if (wrapped && strcmp(piece.raw, "-u") == 0)
            next_piece(self);
        else if (!(wrapped && *piece.raw == '-') && !assign(self, &piece, mode))
            break;
    }
    return piece;
}

/* Returns what ends the command. `tests` is set if it is there for its exit status. */
static Piece walk_command(Walker *self, Piece piece, Mode mode, bool *tests)
{
    ShellCommand command = {.line = piece.token.origin.line,
                            .certain = mode == RUNS,
                            .unless_found = self->unless_found};
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    piece = read_words(self, skip_prefixes(self, piece, mode), words, &command.output);
    if (words->len == 0)
        return piece;
    if (strcmp(words->pdata[0], "echo") == 0 && strcmp(piece.raw, "|") == 0) {
        ShellReader pipe = self->reader;
        g_autoptr(GPtrArray) sink = g_ptr_array_new();
        Piece end = read_words(self, skip_prefixes(self, next_piece(self), mode), sink, NULL);
        if (sink->len > 1 && strcmp(sink->pdata[0], "tee") == 0) {
            command.output = sink->pdata[sink->len - 1];
            piece = end;
        } else {
            self->reader = pipe;
        }
    }
    command.path = words->pdata[0];
    char *slash = strrchr(words->pdata[0], '/');
    words->pdata[0] = slash ? slash + 1 : words->pdata[0];
    *tests = is_one_of(words->pdata[0], "[ [[ test grep false");
    self->last_pattern = strcmp(words->pdata[0], "grep") == 0 ? words->pdata[words->len - 1] : NULL;
    command.count = words->len;
    g_ptr_array_add(words, NULL);
    command.words = (char **)words->pdata;
    if (mode != PASSED_OVER)
        obey(self, &command, mode);
    return piece;
}

/* Of "if ! ... | grep PATTERN; then", which a script uses to set only what is not set yet. */
static void walk_if(Walker *self, Mode mode)
{
    const char *outer = self->unless_found;
    self->unless_found = NULL;
    if (mode == RUNS && g_str_has_prefix(self->reader.rest, " ! ")) {
        walk_block(self, "then", MAY_RUN);
        self->unless_found = self->last_pattern;
    }
    walk_block(self, "fi", MAX(mode, MAY_RUN));
    self->unless_found = outer;
}

/* False if the word begins no compound command. */
static bool walk_compound(Walker *self, const Piece *piece, Mode mode)
{
    const char *word = piece->raw;
    if (strcmp(word, "for") == 0)
        walk_for(self, mode);
    else if (strcmp(word, "if") == 0)
        walk_if(self, mode);
    else if (is_one_of(word, "case while until select"))
        walk_block(self, *word == 'c' ? "esac" : "done", MAX(mode, MAY_RUN));
    else if (is_one_of(word, "else elif"))
        self->unless_found = NULL;
    else if (strcmp(word, "{") == 0)
        walk_block(self, "}", mode);
    else if (strcmp(word, "function") == 0)
        define_function(self, next_piece(self).raw);
    else if (!strchr(word, '=') &&
             g_str_has_prefix(self->reader.rest + strspn(self->reader.rest, " "), "()"))
        define_function(self, word);
    else
        return is_one_of(word, "then do !");
    return true;
}

/* Commands are taken to succeed, so what follows && runs, unless a test precedes it. */
static void walk_block(Walker *self, const char *closer, Mode mode)
{
    Origin opened = self->reader.origin;
    if (++self->depth > DEEPEST_BLOCK)
        give_up(self, &opened, "blocks and calls nest over the limit of 32 deep; flatten them");
    bool guarded = false;
    for (Piece piece = next_piece(self); !closer || strcmp(piece.raw, closer) != 0;
         piece = next_piece(self)) {
        bool tests = false;
        bool begun = piece.token.kind == SHELL_WORD;
        Mode here = guarded || self->may_have_ended ? MAX(mode, MAY_RUN) : mode;
        if (begun && !walk_compound(self, &piece, here))
            piece = walk_command(self, piece, here, &tests);
        if (piece.token.kind == SHELL_END) {
            if (closer)
                give_up(self, &opened,
                        "the block that opens here is never closed; give the whole script");
            break;
        }
        if (mode == RUNS && begun)
            self->unless_found = !guarded && !self->may_have_ended && strcmp(piece.raw, "||") == 0
                                     ? self->last_pattern
                                     : NULL;
        if (piece.token.kind == SHELL_CONDITION)
            guarded |= tests || !begun || *piece.raw == '|';
        else
            guarded &= !begun;
    }
    self->depth--;
}

/* Such a text need not be a whole script, so a fault in it stops only its own reading. */
static void walk_here_documents(Walker *self)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < self->here_documents->len && !self->error; i++) {
        ShellReader body = g_array_index(self->here_documents, ShellReader, i);
        char *commands = g_hash_table_add(seen, GUINT_TO_POINTER(body.origin.line))
                             ? self->client->commands_in(body.rest)
                             : NULL;
        if (!commands)
            continue;
        body.rest = arena_adopt(body.arena, commands, g_free);
        walk_elsewhere(self, body, NULL, MAY_RUN);
        if (self->work <= MOST_WORK)
            g_clear_error(&self->error);
    }
}

bool shell_script_walk(Arena *arena, const char *path, const char *text, const ShellClient *client,
                       GError **error)
{
    g_autoptr(GHashTable) variables = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) definitions = g_ptr_array_new();
    g_autoptr(GRegex) range = g_regex_new(
        "^([^${`]*)(?|\\{(\\d+\\.\\.\\d+|[\\w.]+(?:,[\\w.]+)+)\\}|\\$\\(seq (\\d+ \\d+)\\))(.*)$",
        0, 0, NULL);
    const char *script = arena_adopt(arena, text_without_prompts(text), g_free);
    Walker self = {.reader = {arena, script, {path, 1, 1, LAYER_FILE}, variables},
                   .functions = functions,
                   .definitions = definitions,
                   .range = range,
                   .client = client,
                   .here_documents = arena_new_array(arena, sizeof(ShellReader))};
    walk_block(&self, NULL, RUNS);
    walk_here_documents(&self);
    for (guint i = 0, count = definitions->len; i < count && !self.error; i++) {
        const Function *function = definitions->pdata[i];
        if (!function->called)
            walk_elsewhere(&self, function->body, "}", MAY_RUN);
    }
    if (self.error)
        g_propagate_error(error, self.error);
    return !self.error;
}
