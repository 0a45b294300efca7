#include "models/switch/path_choice.h"

#include "models/switch/switch.h"

/* How long a packet would wait at the port. A paused lane is worse than any queue, and a port
 * that is down is worse still. */
static SimTime wait_at(const Port *port, unsigned priority, SimTime now)
{
    if (G_UNLIKELY(port->closure))
        return TIME_NEVER;
    Bytes queued = 0;
    for (unsigned lanes = port->backlog; lanes; lanes &= lanes - 1)
        queued += port->lanes[__builtin_ctz(lanes)].queued_bytes;
    SimTime wait = MAX(port->busy_until - now, 0) + pace_time(port->pace, queued);
    return port->blocked & priority_bit(priority) ? wait + TIME_NEVER / 2 : wait;
}

/* The search starts at random, or all switches would break their ties towards the same one. */
static uint32_t choose_least_loaded(Switch *device, NextHops hops, const Packet *packet,
                                    SimTime now)
{
    uint32_t member = random_below(&device->random, hops.count);
    uint32_t best = member;
    SimTime least = TIME_NEVER;
    for (uint32_t left = hops.count; left > 0 && least > 0; left--) {
        const Port *port = &device->ports[device->hop_ports[hops.first + member]].port;
        SimTime wait = wait_at(port, packet->priority, now);
        if (wait < least) {
            least = wait;
            best = member;
        }
        member = member + 1 == hops.count ? 0 : member + 1;
    }
    return best;
}

/* Spraying deals each set of paths like a deck of cards, shuffled for every round: a fixed order
 * would lock flows of equal rate onto one path each. Both arrays lie parallel to the hop ports. */
typedef struct {
    uint16_t *cards;
    uint16_t *dealt; /* at a set's first place */
} Deck;

/* Data has a deck to itself, so that short frames do not take its turns. */
static void *start_spray(Switch *device, const SwitchRoutes *routes, const PathChoiceSpec *spec)
{
    Arena *arena = device->pool->arena;
    Deck *decks = arena_array(arena, Deck, 2);
    for (Deck *deck = decks; deck < decks + 2; deck++) {
        deck->cards = arena_array(arena, uint16_t, routes->ports->len + 1);
        deck->dealt = arena_array(arena, uint16_t, routes->ports->len + 1);
        for (const NextHops *hops = device->hops; hops < device->hops + routes->hops->len; hops++)
            for (uint32_t member = 0; member < hops->count; member++)
                deck->cards[hops->first + member] = (uint16_t)member;
    }
    return decks;
}

static uint32_t choose_in_turn(Switch *device, NextHops hops, const Packet *packet, SimTime now)
{
    const Deck *deck = (Deck *)device->path_state + (packet->kind == PACKET_DATA);
    uint16_t *cards = deck->cards + hops.first;
    uint32_t dealt = deck->dealt[hops.first];
    uint32_t drawn = dealt + random_below(&device->random, hops.count - dealt);
    uint16_t member = cards[drawn];
    cards[drawn] = cards[dealt];
    cards[dealt] = member;
    deck->dealt[hops.first] = (uint16_t)((dealt + 1) % hops.count);
    return member;
}

enum {
    FLOWLET_ENTRIES = 8192
};

typedef struct {
    SimTime ends_at;
    uint32_t member;
} Flowlet;

/* As in hardware, flows whose hashes collide share an entry. */
typedef struct {
    SimTime gap;
    Flowlet entries[FLOWLET_ENTRIES];
} FlowletTable;

static void *start_flowlets(Switch *device, const SwitchRoutes *routes, const PathChoiceSpec *spec)
{
    FlowletTable *table = arena_array(device->pool->arena, FlowletTable, 1);
    table->gap = spec->flowlet_gap;
    return table;
}

static uint32_t choose_by_flowlet(Switch *device, NextHops hops, const Packet *packet, SimTime now)
{
    FlowletTable *table = device->path_state;
    Flowlet *flowlet =
        &table->entries[ecmp_member(packet->header.flow_hash, device->salt, FLOWLET_ENTRIES)];
    if (now >= flowlet->ends_at)
        flowlet->member = choose_least_loaded(device, hops, packet, now);
    flowlet->ends_at = now + table->gap;
    return flowlet->member % hops.count;
}

static void *start_static(Switch *device, const SwitchRoutes *routes, const PathChoiceSpec *spec)
{
    PathChoiceSpec *kept = arena_array(device->pool->arena, PathChoiceSpec, 1);
    *kept = *spec;
    return kept;
}

static uint32_t choose_by_destination(Switch *device, NextHops hops, const Packet *packet,
                                      SimTime now)
{
    const PathChoiceSpec *spec = device->path_state;
    uint64_t destination =
        (uint64_t)packet->header.route_group * spec->group_size + packet->header.last_port;
    return (uint32_t)(destination / spec->spread_below % hops.count);
}

static const PathChoiceOps PATH_CHOICES[] = {
    [ROUTING_ADAPTIVE] = {NULL, choose_least_loaded},
    [ROUTING_SPRAY] = {start_spray, choose_in_turn},
    [ROUTING_FLOWLET] = {start_flowlets, choose_by_flowlet},
    [ROUTING_STATIC] = {start_static, choose_by_destination},
};

void path_choice_attach(Switch *device, const SwitchRoutes *routes, const PathChoiceSpec *spec)
{
    if (spec->routing == ROUTING_ECMP)
        return;
    const PathChoiceOps *ops = device->path_choice = &PATH_CHOICES[spec->routing];
    device->path_state = ops->start ? ops->start(device, routes, spec) : NULL;
}

void path_choice_follow(Switch *device, const SwitchRoutes *routes, void **kept)
{
    if (device->path_choice != &PATH_CHOICES[ROUTING_SPRAY])
        return;
    if (!*kept)
        *kept = start_spray(device, routes, NULL);
    device->path_state = *kept;
}
