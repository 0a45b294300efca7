#include "analysis/measurements/element_kinds.h"

#include "analysis/measurements/reader.h"

typedef struct {
    Series *plain;
    GHashTable *kinds;
} Collective;

static void collective_free(void *data)
{
    Collective *self = data;
    g_hash_table_unref(self->kinds);
    g_free(self);
}

bool elements_are_usual(const char *elements)
{
    return g_str_equal(elements, "float sum") || g_str_equal(elements, "float");
}

static Collective *collective_of(GHashTable *collectives, Series *series)
{
    const char *name = series->collective ? series->collective : "";
    Collective *found = g_hash_table_lookup(collectives, name);
    if (!found) {
        found = g_new(Collective, 1);
        *found = (Collective){series, g_hash_table_new(g_str_hash, g_str_equal)};
        g_hash_table_insert(collectives, (void *)name, found);
    }
    return found;
}

static void label(Series *series, const Collective *collective)
{
    g_autofree char *variant = g_strjoin(" ", series->elements, series->variant, NULL);
    series->variant = series_text(series, variant);
    if (!g_str_equal(series->elements, collective->plain->elements))
        series->plain_from_bytes = NEVER_PLAIN;
    if (series == collective->plain)
        series_assume(series,
                      "each of its %u types and operators is a run of its own, and only '%s' is "
                      "compared with a simulation or fitted",
                      g_hash_table_size(collective->kinds), series->elements);
}

void element_kinds_keep_apart(const GPtrArray *list)
{
    g_autoptr(GHashTable) collectives =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, collective_free);
    g_autoptr(GPtrArray) typed = g_ptr_array_new();
    for (guint i = 0; i < list->len; i++) {
        Series *series = list->pdata[i];
        if (!series->elements || !*series->elements)
            continue;
        Collective *collective = collective_of(collectives, series);
        g_hash_table_add(collective->kinds, (void *)series->elements);
        if (elements_are_usual(series->elements) &&
            !elements_are_usual(collective->plain->elements))
            collective->plain = series;
        g_ptr_array_add(typed, series);
    }
    for (guint i = 0; i < typed->len; i++) {
        const Collective *collective = collective_of(collectives, typed->pdata[i]);
        if (g_hash_table_size(collective->kinds) > 1)
            label(typed->pdata[i], collective);
    }
}
