#include "scenarios/import/config_merge.h"

#include <string.h>

typedef struct {
    bool described;
    ConfigValue values[KEY_COUNT];
    const char *paths[KEY_COUNT];
} Section;

static const char *const SECTION_NAMES[CONFIG_DEVICE_COUNT] = {"nic", "switch"};

static void add_text(GArray *texts, const char *text)
{
    g_array_append_val(texts, text);
}

static void merge_file(Arena *arena, Section *section, const ConfigFile *file, GArray *conflicts)
{
    section->described = true;
    for (ConfigKey key = 0; key < KEY_COUNT; key++) {
        ConfigValue old = section->values[key];
        ConfigValue new = file->values[key];
        const char *old_path = section->paths[key];
        if (!new.text)
            continue;
        if (new.strength >= old.strength) {
            section->values[key] = new;
            section->paths[key] = file->import->path;
        }
        /* A host's files complete one another, while each switch's file is the whole of it. */
        bool both_speak =
            file->device == CONFIG_SWITCH || MIN(old.strength, new.strength) > STRENGTH_FACTORY;
        if (!old.text || !both_speak || strcmp(old.text, new.text) == 0)
            continue;
        g_autofree char *first = origin_format(&(Origin){old_path, old.line, 1, LAYER_FILE});
        g_autofree char *second =
            origin_format(&(Origin){file->import->path, new.line, 1, LAYER_FILE});
        add_text(conflicts,
                 arena_printf(arena,
                              "%s.%s is %s at %s but %s at %s; %s is used. If the devices differ, "
                              "import each file with its own --as",
                              SECTION_NAMES[file->device], CONFIG_KEY_NAMES[key], old.text, first,
                              new.text, second, section->values[key].text));
    }
}

static void complete(Arena *arena, Section *section, ConfigDevice device, GArray *assumptions)
{
    if (device == CONFIG_NIC && !section->values[KEY_TRAFFIC_CLASS].text) {
        section->values[KEY_TRAFFIC_CLASS].text = "application";
        add_text(assumptions, "nothing here sets a traffic class, so it is the application's own: "
                              "DSCP 0 for NCCL, unless the job's env has NCCL_IB_TC");
    }
    if (section->values[KEY_TRAFFIC_CLASS].strength == STRENGTH_FALLBACK)
        add_text(assumptions, "the traffic class is RDMA-CM's, which NCCL does not use; a real "
                              "NCCL job needs NCCL_IB_TC as well");
    static const ConfigKey VITAL[] = {KEY_MTU, KEY_TRUST, KEY_DSCP_MAP, KEY_ETS, KEY_PFC};
    g_autoptr(GString) missing = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(VITAL); i++)
        if (!section->values[VITAL[i]].text)
            g_string_append_printf(missing, "%s%s.%s", missing->len ? ", " : "",
                                   SECTION_NAMES[device], CONFIG_KEY_NAMES[VITAL[i]]);
    if (missing->len)
        add_text(assumptions,
                 arena_printf(arena, "nothing here sets %s; the scenario's values stay in force",
                              missing->str));
}

static void put_keys(GString *out, const Section *section, int indent)
{
    const char *open_map = "";
    for (ConfigKey key = 0; key < KEY_COUNT; key++) {
        const char *name = CONFIG_KEY_NAMES[key];
        const char *dot = strchr(name, '.');
        if (!section->values[key].text)
            continue;
        if (dot && strncmp(open_map, name, (size_t)(dot - name) + 1) != 0)
            g_string_append_printf(out, "%*s%.*s:\n", indent, "", (int)(dot - name), name);
        open_map = name;
        g_string_append_printf(out, "%*s%s: %s\n", indent + (dot ? 2 : 0), "", dot ? dot + 1 : name,
                               section->values[key].text);
    }
}

static bool check_pattern(const char *pattern, const Section *sections, GError **error)
{
    if (!g_regex_match_simple("\\A[ -&(-~]{1,200}\\z", pattern, G_REGEX_RAW, 0))
        return fail_input(error,
                          "--as needs a pattern of devices, such as 'server3.nic*', 'spine*' "
                          "or the port 'switch0:server1.nic0'");
    bool nic = sections[CONFIG_NIC].described;
    if (nic && sections[CONFIG_SWITCH].described)
        return fail_input(error,
                          "--as names one kind of device, and these files describe both NICs "
                          "and switches; import them in two commands");
    if (text_has_line(pattern, nic ? "^(switch|leaf|spine|core)" : "^server"))
        return fail_input(error, "--as '%s' names %s, and this is the configuration of a %s",
                          pattern, nic ? "switches" : "NICs",
                          nic ? "host; write one like 'server3.nic*'"
                              : "switch; write one like 'spine*'");
    return true;
}

bool config_merge(Arena *arena, const GPtrArray *imports, const char *pattern,
                  ConfigFragment *fragment, GError **error)
{
    Section sections[CONFIG_DEVICE_COUNT] = {0};
    fragment->conflicts = arena_new_array(arena, sizeof(const char *));
    fragment->assumptions = arena_new_array(arena, sizeof(const char *));
    for (guint i = 0; i < imports->len; i++) {
        const ConfigFile *file = ((const Import *)imports->pdata[i])->config;
        merge_file(arena, &sections[file->device], file, fragment->conflicts);
    }
    if (pattern && !check_pattern(pattern, sections, error))
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    for (ConfigDevice device = 0; device < CONFIG_DEVICE_COUNT; device++) {
        Section *section = &sections[device];
        if (!section->described)
            continue;
        complete(arena, section, device, fragment->assumptions);
        if (pattern && device == CONFIG_SWITCH && strchr(pattern, ':') &&
            section->values[KEY_BUFFER].text) {
            section->values[KEY_BUFFER].text = section->values[KEY_HEADROOM_IN_BUFFER].text = NULL;
            add_text(fragment->assumptions, "the buffer is left out, since --as names ports");
        }
        if (pattern && section->values[KEY_BOND].text) {
            section->values[KEY_BOND].text = NULL;
            add_text(fragment->assumptions, "the bond is left out, since all NICs have the same "
                                            "cables; import it without --as");
        }
        if (pattern)
            g_string_append_printf(out, "overrides:\n  '%s':\n", pattern);
        else
            g_string_append_printf(out, "%s:\n", SECTION_NAMES[device]);
        put_keys(out, section, pattern ? 4 : 2);
    }
    fragment->yaml = arena_text(arena, out->str);
    return true;
}
