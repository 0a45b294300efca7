/* Gives every device and port its settings: those of its kind, under matching overrides. */
#include <string.h>

#include "scenarios/load/device_names.h"
#include "scenarios/load/preset_layer.h"
#include "scenarios/load/stages.h"

/* The settings that a sequence of overrides leads to. Devices with the same sequence share them. */
typedef struct {
    const Value *written;
    const Value *unamended; /* what another preset inherits, since a fit stays with its own */
    void *settings;
} Variant;

typedef struct {
    Scenario *scenario;
    Variant **devices;  /* by device */
    Variant ***ports;   /* by switch, then port */
    const Entry *entry; /* the override being applied */
    GHashTable *next;   /* a Variant to the one that this override makes of it */
    GError **error;
} Planner;

/* The value of the latest layer within `value`. */
static const Value *latest_within(const Value *value)
{
    const Value *latest = value;
    for (uint32_t i = 0; i < value->count; i++) {
        const Value *inner = latest_within(value->entries[i].value);
        latest = inner->origin.layer > latest->origin.layer ? inner : latest;
    }
    return latest;
}

static void warn_of_masking(const Planner *self, const Value *base, const Value *override,
                            const char *path, bool whole)
{
    if (!base || !value_is_set(override))
        return;
    if (!whole && base->kind == VALUE_MAP && override->kind == VALUE_MAP) {
        for (uint32_t i = 0; i < override->count; i++) {
            const char *key = override->entries[i].key->text;
            g_autofree char *inner = g_strconcat(path, ".", key, NULL);
            warn_of_masking(self, value_get(base, key), override->entries[i].value, inner,
                            value_replaces_whole(key));
        }
        return;
    }
    const Origin *masked = &latest_within(base)->origin;
    if (masked->layer > MAX(latest_within(override)->origin.layer, LAYER_FILE)) {
        g_autofree char *place = origin_format(&override->origin);
        report_ignored(self->scenario->findings, masked,
                       "%s does not reach '%s', where the override at %s masks it", path,
                       self->entry->key->text, place);
    }
}

static Variant *derive(Planner *self, Variant *variant, bool nic)
{
    Variant *derived = g_hash_table_lookup(self->next, variant);
    if (derived)
        return derived;
    Arena *arena = self->scenario->arena;
    const char *section = nic ? "nic" : "switch";
    const SettingTable *table = nic ? &NIC_SETTINGS : &SWITCH_SETTINGS;
    Amending amending = {self->scenario->settings.presets, scenario_fabric_type(self->scenario)};
    const Value *override =
        presets_underlay_override(arena, section, self->entry->value, &amending, self->error);
    if (!override)
        return NULL;
    amending.spares_devices = true;
    derived = arena_array(arena, Variant, 1);
    derived->unamended = value_underlay(
        arena, variant->unamended,
        presets_underlay_override(arena, section, self->entry->value, &amending, NULL));
    const Value *inherited =
        value_is_set(value_get(override, "preset")) ? variant->unamended : variant->written;
    /* An inherited key that cannot apply here still serves other devices, so it is not ignored. */
    derived->written =
        value_underlay(arena, value_in_layer(arena, inherited, LAYER_PRESET), override);
    derived->settings = arena_allocate(arena, table->struct_size, _Alignof(max_align_t));
    g_autofree char *path = g_strdup_printf("overrides.\"%s\"", self->entry->key->text);
    Decoder decoder = scenario_decoder(self->scenario, self->error);
    if (!check_technology(self->scenario, section, derived->written, self->error) ||
        !decode_section(&decoder, table, derived->written, path, derived->settings))
        return NULL;
    warn_of_masking(self, value_get(self->scenario->written, section), override, section, false);
    g_hash_table_insert(self->next, variant, derived);
    return derived;
}

static bool apply(Planner *self, Variant **variant, DeviceId device)
{
    *variant = derive(self, *variant, topology_is_nic(self->scenario->topology, device));
    return *variant != NULL;
}

static bool refuse_switch_wide_keys(const Planner *self)
{
    for (const char *const *key = SWITCH_WIDE_KEYS; *key; key++) {
        const Value *value = value_at(self->entry->value, *key);
        if (value)
            return fail_at(self->error, &value->origin,
                           "'%s' belongs to a whole switch; override the switch, not a port", *key);
    }
    return true;
}

/* With no pattern of peers, it applies to the device and all its ports. */
static bool apply_to_device(Planner *self, DeviceId device, GPatternSpec *peers, bool *matched)
{
    const Topology *topology = self->scenario->topology;
    bool nic = topology_is_nic(topology, device);
    if (!peers && !apply(self, &self->devices[device], device))
        return false;
    for (uint32_t port = 0; port < topology->devices[device].port_count; port++) {
        if (peers ? !topology_matches(topology, peers, topology->devices[device].ports[port].peer)
                  : nic)
            continue;
        *matched = true;
        if ((peers && !nic && !refuse_switch_wide_keys(self)) ||
            !apply(self, nic ? &self->devices[device] : &self->ports[device][port], device))
            return false;
    }
    return true;
}

/* Unquoted, overrides.server1.nic0.mtu splits the NIC's name in two. */
static bool refuse_split_name(const Planner *self)
{
    const Value *keys = self->entry->value;
    for (const Entry *entry = keys->entries; entry < keys->entries + keys->count; entry++) {
        const char *key = entry->key->text;
        if (g_str_has_prefix(key, "nic") && key[strlen("nic")])
            return fail_at(self->error, &entry->key->origin,
                           "'%s' is part of a NIC's name; quote it whole: overrides.\"%s.%s\"", key,
                           self->entry->key->text, key);
    }
    return true;
}

static bool apply_override(Planner *self)
{
    const Value *key = self->entry->key;
    g_autofree char *what = g_strdup_printf("overrides.\"%s\"", key->text);
    if (!value_require(self->entry->value, VALUE_MAP, what, "a map of nic or switch keys",
                       self->error) ||
        !refuse_split_name(self))
        return false;
    g_auto(GStrv) halves = g_strsplit(*key->text ? key->text : ":", ":", 2);
    Value device_pattern = {.kind = VALUE_SCALAR, .origin = key->origin, .text = halves[0]};
    g_autoptr(GArray) devices =
        match_devices(self->scenario->topology, &device_pattern, WANT_ANY, self->error);
    if (!devices)
        return false;
    g_autoptr(GPatternSpec) peers = halves[1] ? g_pattern_spec_new(halves[1]) : NULL;
    bool matched = !peers;
    for (guint i = 0; i < devices->len; i++)
        if (!apply_to_device(self, g_array_index(devices, DeviceId, i), peers, &matched))
            return false;
    return matched || fail_at(self->error, &key->origin,
                              "'%s' matches no port, since no cable joins '%s' and '%s'; name a "
                              "neighbour after the colon",
                              key->text, halves[0], halves[1]);
}

static void publish(const Planner *self)
{
    Scenario *scenario = self->scenario;
    const Topology *topology = scenario->topology;
    scenario->devices = arena_array(scenario->arena, DevicePlan, topology->device_count);
    for (DeviceId device = 0; device < topology->device_count; device++) {
        DevicePlan *plan = &scenario->devices[device];
        uint32_t port_count = topology->devices[device].port_count;
        plan->ports = arena_array(scenario->arena, PortPlan, MAX(port_count, 1));
        if (topology_is_nic(topology, device)) {
            plan->nic = self->devices[device]->settings;
            continue;
        }
        plan->whole_switch = self->devices[device]->settings;
        for (uint32_t port = 0; port < port_count; port++)
            plan->ports[port].settings = self->ports[device][port]->settings;
    }
}

bool plan_overrides(Scenario *scenario, GError **error)
{
    const Topology *topology = scenario->topology;
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(GHashTable) next = g_hash_table_new(NULL, NULL);
    Variant nic = {value_get(scenario->written, "nic"), value_get(scenario->unamended, "nic"),
                   &scenario->settings.nic};
    Variant any_switch = {value_get(scenario->written, "switch"),
                          value_get(scenario->unamended, "switch"), &scenario->settings.switches};
    Planner self = {scenario,
                    arena_array(scratch, Variant *, topology->device_count),
                    arena_array(scratch, Variant **, topology->device_count),
                    NULL,
                    next,
                    error};
    for (DeviceId device = 0; device < topology->device_count; device++) {
        self.devices[device] = topology_is_nic(topology, device) ? &nic : &any_switch;
        self.ports[device] = arena_array(scratch, Variant *, topology->devices[device].port_count);
        for (uint32_t port = 0; port < topology->devices[device].port_count; port++)
            self.ports[device][port] = self.devices[device];
    }

    const Value *overrides = scenario->settings.overrides;
    if (overrides && !value_require(overrides, VALUE_MAP, "overrides",
                                    "a map, such as {\"spine*\": {mtu: 1500}}", error))
        return false;
    for (uint32_t i = 0; overrides && i < overrides->count; i++) {
        self.entry = &overrides->entries[i];
        g_hash_table_remove_all(next);
        if (value_is_set(self.entry->value) && !apply_override(&self))
            return false;
    }
    publish(&self);
    return true;
}
