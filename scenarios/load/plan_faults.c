/* Finds the ports that each fault strikes. */
#include "scenarios/load/device_names.h"
#include "scenarios/load/stages.h"

static void strike(Scenario *scenario, const FaultSettings *fault, DeviceId device, uint32_t port)
{
    FaultPlan plan = {fault, device, port};
    g_array_append_val(scenario->faults, plan);
}

static void strike_cable(Scenario *scenario, const FaultSettings *fault, DeviceId device,
                         uint32_t port)
{
    const Attachment *far = &scenario->topology->devices[device].ports[port];
    strike(scenario, fault, device, port);
    strike(scenario, fault, far->peer, far->peer_port);
}

/* [a, b] or [a, b, n] */
static bool strike_between(Scenario *scenario, const FaultSettings *fault, GError **error)
{
    const Value *target = fault->target;
    if (target->count != 2 && target->count != 3)
        return fail_at(error, &target->origin, "name a cable as [a, b], or [a, b, n] for the n-th");
    DeviceId a = 0;
    DeviceId b = 0;
    int64_t chosen = -1;
    if (!find_device(scenario->topology, target->entries[0].value, WANT_ANY, &a, error) ||
        !find_device(scenario->topology, target->entries[1].value, WANT_ANY, &b, error) ||
        (target->count == 3 && !decode_integer(target->entries[2].value, "a cable's number", 0,
                                               MOST_PORTS_PER_SWITCH, &chosen, error)))
        return false;
    const Device *device = &scenario->topology->devices[a];
    uint32_t cables = 0;
    for (uint32_t port = 0; port < device->port_count; port++)
        if (device->ports[port].peer == b && (cables++ == chosen || chosen < 0))
            strike_cable(scenario, fault, a, port);
    return cables > MAX(chosen, 0) ||
           fail_at(error, &target->origin,
                   "there is no such cable: %u join %s and %s; name neighbours, and count from 0",
                   cables, device->name, topology_name(scenario->topology, b));
}

static int compare_devices(const void *a, const void *b)
{
    return (*(const DeviceId *)a > *(const DeviceId *)b) -
           (*(const DeviceId *)a < *(const DeviceId *)b);
}

static bool strike_devices(Scenario *scenario, const FaultSettings *fault, GError **error)
{
    bool cables = fault->kind == FAULT_PACKET_LOSS;
    g_autoptr(GArray) devices =
        match_devices(scenario->topology, fault->target, cables ? WANT_ANY : WANT_NIC, error);
    for (guint i = 0; devices && i < devices->len; i++) {
        DeviceId id = g_array_index(devices, DeviceId, i);
        const Device *device = &scenario->topology->devices[id];
        if (!cables)
            strike(scenario, fault, id, 0);
        for (uint32_t port = 0; cables && port < device->port_count; port++) {
            /* A cable between two of the devices is struck once, from the first. */
            DeviceId peer = device->ports[port].peer;
            if (peer > id || !g_array_binary_search(devices, &peer, compare_devices, NULL))
                strike_cable(scenario, fault, id, port);
        }
    }
    return devices != NULL;
}

bool plan_faults(Scenario *scenario, GError **error)
{
    const SettingList *faults = &scenario->settings.faults;
    scenario->faults = arena_new_array(scenario->arena, sizeof(FaultPlan));
    for (size_t i = 0; i < faults->count; i++) {
        const FaultSettings *fault = (const FaultSettings *)faults->items + i;
        bool between = fault->kind == FAULT_PACKET_LOSS && fault->target->kind == VALUE_LIST;
        if (!(between ? strike_between : strike_devices)(scenario, fault, error))
            return false;
    }
    return true;
}
