#include "analysis/comparison/differences.h"

#include <string.h>

#include "analysis/comparison/list_differences.h"
#include "sim/base/quantity.h"

static const char *const LABELS[] = {"name", "description", NULL};
static const char *const TELLING_KEYS[] = {
    "fabric.rate",  "fabric.routing", "nic.preset", "nic.congestion_control",
    "nic.recovery", "switch.preset",  NULL};

enum {
    MOST_VALUES_LISTED = 4
};

/* What one key holds, in every run of every contender. */
typedef struct {
    const char *key;
    GPtrArray **values; /* by contender, each value once */
    bool written;
    bool is_cut_short; /* somewhere */
} Survey;

/* A file's origin has a line after a colon, and an option's begins with dashes. */
static bool is_written(const char *origin)
{
    return strchr(origin, ':') || g_str_has_prefix(origin, "--");
}

static void note_value(Arena *arena, Survey *survey, guint contender, const UsedSetting *setting)
{
    GPtrArray **values = &survey->values[contender];
    if (!*values)
        *values = arena_new_list(arena);
    if (!g_ptr_array_find_with_equal_func(*values, setting->value, g_str_equal, NULL))
        g_ptr_array_add(*values, (void *)setting->value);
    survey->written = survey->written || is_written(setting->origin);
    survey->is_cut_short = survey->is_cut_short || setting_is_cut_short(setting->value);
}

static GPtrArray *survey_keys(Arena *arena, const GPtrArray *contenders)
{
    GPtrArray *surveys = g_ptr_array_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint c = 0; c < contenders->len; c++) {
        const GPtrArray *runs = ((const Contender *)contenders->pdata[c])->runs;
        for (guint r = 0; r < runs->len; r++) {
            const GArray *settings = ((const RunResult *)runs->pdata[r])->settings;
            for (guint s = 0; s < settings->len; s++) {
                const UsedSetting *setting = &g_array_index(settings, UsedSetting, s);
                Survey *survey = g_hash_table_lookup(by_key, setting->key);
                if (!survey) {
                    survey = arena_array(arena, Survey, 1);
                    *survey =
                        (Survey){setting->key, arena_array(arena, GPtrArray *, contenders->len)};
                    g_hash_table_insert(by_key, (void *)setting->key, survey);
                    g_ptr_array_add(surveys, survey);
                }
                note_value(arena, survey, c, setting);
            }
        }
    }
    return surveys;
}

/* 80GiB is 85899345920, and 22% is 0.22. A library's variable has no units, so its text decides. */
static bool mean_the_same(const char *key, const char *a, const char *b)
{
    static const QuantityKind KINDS[] = {QUANTITY_NUMBER, QUANTITY_SIZE, QUANTITY_TIME,
                                         QUANTITY_LINK_RATE, QUANTITY_LENGTH};
    if (g_str_equal(a, b) || strstr(key, ".env.") || g_str_equal(key, "seed"))
        return g_str_equal(a, b);
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        double first = 0;
        double second = 0;
        if (quantity_parse(a, KINDS[i], &first, NULL) && quantity_parse(b, KINDS[i], &second, NULL))
            return G_APPROX_VALUE(first, second, 1e-15 * first) || first == second;
    }
    return false;
}

static bool same_values(const char *key, const GPtrArray *a, const GPtrArray *b)
{
    if (!a || !b || a->len != b->len)
        return a == b;
    for (guint i = 0; i < a->len; i++)
        if (!mean_the_same(key, a->pdata[i], b->pdata[i]))
            return false;
    return true;
}

static const char *list_values(Arena *arena, const GPtrArray *values)
{
    const char *text = values->pdata[0];
    if (values->len > MOST_VALUES_LISTED)
        return arena_printf(arena, "%s to %s (%u values)", text,
                            (const char *)values->pdata[values->len - 1], values->len);
    for (guint i = 1; i < values->len; i++)
        text = arena_printf(arena, "%s, %s", text, (const char *)values->pdata[i]);
    return text;
}

static int by_kind(const void *a, const void *b)
{
    return (int)((const Difference *)a)->kind - (int)((const Difference *)b)->kind;
}

/* Another version may simulate the same settings differently. */
static void add_versions(GArray *differences, Arena *arena, const GPtrArray *contenders)
{
    Difference difference = {"program_version", arena_array(arena, const char *, contenders->len),
                             DIFFERENCE_TELLING};
    const char *first = NULL;
    bool differ = false;
    for (guint c = 0; c < contenders->len; c++) {
        const RunResult *run = ((const Contender *)contenders->pdata[c])->runs->pdata[0];
        difference.values[c] = run->program_version;
        first = first ? first : run->program_version;
        differ = differ || (run->program_version && !g_str_equal(first, run->program_version));
    }
    if (differ)
        g_array_append_val(differences, difference);
}

GArray *differences_find(Arena *arena, const GPtrArray *contenders)
{
    GArray *differences = arena_new_array(arena, sizeof(Difference));
    g_autoptr(GPtrArray) surveys = survey_keys(arena, contenders);
    for (guint i = 0; i < surveys->len; i++) {
        const Survey *survey = surveys->pdata[i];
        bool applies_to_all = true;
        for (guint c = 0; c < contenders->len; c++)
            applies_to_all = applies_to_all && survey->values[c];
        if (survey->is_cut_short && applies_to_all && survey->written && contenders->len > 1 &&
            list_differences_add(differences, arena, contenders, survey->key))
            continue;
        bool same = true;
        for (guint c = 1; c < contenders->len; c++)
            same = same && same_values(survey->key, survey->values[0], survey->values[c]);
        if (same || g_strv_contains(LABELS, survey->key))
            continue;
        Difference difference = {survey->key, arena_array(arena, const char *, contenders->len)};
        if (!survey->written)
            difference.kind = g_strv_contains(TELLING_KEYS, survey->key) ? DIFFERENCE_TELLING
                                                                         : DIFFERENCE_FOLLOWING;
        for (guint c = 0; c < contenders->len; c++)
            difference.values[c] = survey->values[c] ? list_values(arena, survey->values[c]) : NULL;
        g_array_append_val(differences, difference);
    }
    add_versions(differences, arena, contenders);
    g_array_sort(differences, by_kind);
    return differences;
}
