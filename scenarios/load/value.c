#include "scenarios/load/value.h"

#include <string.h>

Value *value_new(Arena *arena, ValueKind kind, Origin origin)
{
    static const Entry NONE[1] = {0}; /* loops add 0 to it, which C forbids for NULL */
    Value *self = arena_array(arena, Value, 1);
    self->entries = (Entry *)NONE;
    self->kind = kind;
    self->origin = origin;
    return self;
}

Value *value_new_scalar(Arena *arena, const char *text, Origin origin)
{
    Value *self = value_new(arena, VALUE_SCALAR, origin);
    self->text = text;
    return self;
}

void value_append(Arena *arena, Value *self, const Value *key, const Value *item)
{
    if ((self->count & (self->count - 1)) == 0) {
        Entry *entries = arena_array(arena, Entry, MAX(2 * self->count, 1));
        if (self->count)
            memcpy(entries, self->entries, self->count * sizeof *entries);
        self->entries = entries;
    }
    self->entries[self->count++] = (Entry){key, item};
}

static Entry *find_entry(const Value *self, const char *key)
{
    guint64 index = 0;
    if (value_is(self, VALUE_LIST) && self->count > 0 &&
        g_ascii_string_to_unsigned(key, 10, 0, self->count - 1, &index, NULL))
        return &self->entries[index];
    for (uint32_t i = 0; value_is(self, VALUE_MAP) && i < self->count; i++)
        if (strcmp(self->entries[i].key->text, key) == 0)
            return &self->entries[i];
    return NULL;
}

const Value *value_get(const Value *self, const char *key)
{
    const Entry *entry = find_entry(self, key);
    return entry ? entry->value : NULL;
}

static Value *shallow_copy(Arena *arena, const Value *self)
{
    Value *copy = value_new(arena, self->kind, self->origin);
    for (uint32_t i = 0; i < self->count; i++)
        value_append(arena, copy, self->entries[i].key, self->entries[i].value);
    return copy;
}

static void put(Arena *arena, Value *self, const Value *key, const Value *item)
{
    Entry *entry = find_entry(self, key->text);
    if (entry)
        *entry = (Entry){entry->key ? key : NULL, item};
    else
        value_append(arena, self, key, item);
}

const Value *value_with(Arena *arena, const Value *self, const Value *key, const Value *item)
{
    Value *copy = shallow_copy(arena, self);
    put(arena, copy, key, item);
    return copy;
}

bool value_replaces_whole(const char *key)
{
    return strcmp(key, "dscp_to_priority") == 0 || strcmp(key, "ets") == 0;
}

static const Value *merge(Arena *arena, const char *key, const Value *under, const Value *over,
                          bool keep_nulls)
{
    if (!over || (under && over->kind == VALUE_NULL && !keep_nulls))
        return under;
    if (under && over->kind == VALUE_NULL) {
        Value *removal = value_new(arena, VALUE_NULL, over->origin);
        removal->removes = true;
        return removal;
    }
    if (value_replaces_whole(key) || !value_is(under, VALUE_MAP) || over->kind != VALUE_MAP)
        return over;
    Value *merged = shallow_copy(arena, under);
    merged->origin = over->origin;
    for (const Entry *entry = over->entries; entry < over->entries + over->count; entry++) {
        const char *name = entry->key->text;
        put(arena, merged, entry->key,
            merge(arena, name, value_get(under, name), entry->value, keep_nulls));
    }
    return merged;
}

const Value *value_merge(Arena *arena, const Value *under, const Value *over)
{
    return merge(arena, "", under, over, true);
}

const Value *value_merge_at(Arena *arena, const char *key, const Value *under, const Value *over)
{
    return merge(arena, key, under, over, true);
}

const Value *value_underlay(Arena *arena, const Value *under, const Value *over)
{
    return merge(arena, "", under, over, false);
}

const Value *value_in_layer(Arena *arena, const Value *self, Layer layer)
{
    Value *copy = value_new(arena, self->kind, self->origin);
    copy->origin.layer = layer;
    copy->text = self->text;
    for (uint32_t i = 0; i < self->count; i++)
        value_append(arena, copy, self->entries[i].key,
                     value_in_layer(arena, self->entries[i].value, layer));
    return copy;
}

bool value_require(const Value *self, ValueKind kind, const char *what, const char *wanted,
                   GError **error)
{
    static const char *const FOUND[] = {"empty", NULL, "a list", "a map"};
    if (self->kind == kind)
        return true;
    if (self->kind == VALUE_SCALAR)
        return fail_at(error, &self->origin, "%s must be %s, not '%s'", what, wanted, self->text);
    return fail_at(error, &self->origin, "%s must be %s, not %s", what, wanted, FOUND[self->kind]);
}
