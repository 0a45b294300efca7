#include "models/faults/link_faults.h"

#include "models/port/credits.h"
#include "models/port/pfc.h"
#include "models/switch/switch.h"

struct LinkFaults {
    Port *port;
    bool of_switch;
    GArray *faults; /* const FaultSettings * */
    /* Upkeep until the port sends a packet, so that an idle cable may flap for ever without keeping
     * the run alive. */
    Timer edge;
};

static const FaultSettings *fault_at(const LinkFaults *self, guint index)
{
    return g_array_index(self->faults, const FaultSettings *, index);
}

/* A NIC has no queue to lose: it goes on sending, and the port drops each packet. */
static void drop_queued(SwitchPort *egress, SimTime now)
{
    if (egress->port.credits)
        credits_count_wait(&egress->port, now);
    for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++)
        while (egress->port.backlog & priority_bit(priority))
            switch_drop_head(egress, priority, DROP_LINK_DOWN, now);
}

static void forget_pauses(Port *port, SimTime now)
{
    Pfc *pfc = port->pfc;
    FOR_EACH_PRIORITY (priority, pfc->paused)
        pfc->lanes[priority].expires = now;
    port->holding = 0;
    pfc_silence(port, pfc->silenced, now); /* brings what it tells the peer into line */
    if (pfc->paused)
        timer_set(&pfc->expiry, now);
}

/* Packets from before the outage may still fill the buffer. */
static void renew_pauses(Port *port, SimTime now)
{
    for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++)
        if (port->lanes[priority].headroom_bytes > 0)
            port->flow_control->on_congested(port, priority, now);
}

/* Credits need nothing: a lost packet spends none, and the rest return as the peer's buffer drains,
 * which leaves the sender with just what a retrained link would be granted. */
static void set_closure(LinkFaults *self, uint8_t closure, SimTime now)
{
    Port *port = self->port;
    bool was_down = port->closure;
    port->closure = closure;
    if (closure && self->of_switch)
        drop_queued((SwitchPort *)port, now);
    if (!port->credits && was_down != (closure != 0))
        (closure ? forget_pauses : renew_pauses)(port, now);
}

/* Never above the sound rate, from which the engine's lookahead was worked out. */
static void set_rate(Port *port, BitsPerSecond rate, SimTime now)
{
    port->pace = pace_of(rate);
    if (port->credits)
        return;
    Pfc *pfc = port->pfc;
    pfc->pause_length = pfc_quanta_time(pfc->settings->quanta, rate);
    if (timer_is_set(&pfc->refresh))
        timer_set_by(&pfc->refresh, now + pfc->pause_length / 2);
}

static void on_edge(void *owner, SimTime now)
{
    LinkFaults *self = owner;
    uint8_t closure = 0;
    BitsPerSecond rate = self->port->rate;
    SimTime next = TIME_NEVER;
    for (guint i = 0; i < self->faults->len; i++) {
        const FaultSettings *fault = fault_at(self, i);
        Spell spell = fault_spell(fault);
        SimTime edge = spell_next_edge(&spell, now);
        next = MIN(next, edge);
        if (!spell_covers(&spell, now))
            continue;
        if (fault_cuts_cable(fault))
            closure |= PORT_DOWN | (fault->kind == FAULT_MAC_EXPIRED ? PORT_MAC_EXPIRED : 0);
        else
            rate = MIN(rate, fault->rate);
    }
    set_rate(self->port, rate, now);
    set_closure(self, closure, now);
    port_remove_past_outages(self->port, now);
    self->edge.purpose =
        self->port->losses && self->port->backlog && !closure ? TIMER_WORK : TIMER_UPKEEP;
    if (next != TIME_NEVER)
        timer_set(&self->edge, next);
}

double link_faults_capacity_bytes(const Port *port, SimTime from, SimTime until)
{
    double bytes = 0;
    while (from < until) {
        BitsPerSecond rate = port->rate;
        SimTime next = until;
        for (guint i = 0; port->link_faults && i < port->link_faults->faults->len; i++) {
            const FaultSettings *fault = fault_at(port->link_faults, i);
            Spell spell = fault_spell(fault);
            if (fault_cuts_cable(fault))
                continue;
            next = MIN(next, spell_next_edge(&spell, from));
            rate = spell_covers(&spell, from) ? MIN(rate, fault->rate) : rate;
        }
        bytes += bytes_during(next - from, rate);
        from = next;
    }
    return bytes;
}

bool link_faults_struck(const Port *port, SimTime from, SimTime until)
{
    for (guint i = 0; port->link_faults && i < port->link_faults->faults->len; i++) {
        Spell spell = fault_spell(fault_at(port->link_faults, i));
        if (spell_touches(&spell, from, until))
            return true;
    }
    return false;
}

void link_faults_add(Port *port, bool of_switch, const FaultSettings *fault)
{
    Arena *arena = port->pool->arena;
    if (!port->link_faults) {
        port->link_faults = arena_array(arena, LinkFaults, 1);
        *port->link_faults =
            (LinkFaults){port, of_switch, arena_new_array(arena, sizeof(const FaultSettings *))};
        timer_init(&port->link_faults->edge, port->partition, TIMER_UPKEEP, on_edge,
                   port->link_faults);
    }
    LinkFaults *self = port->link_faults;
    g_array_append_vals(self->faults, (const void *)&fault, 1);
    timer_set_by(&self->edge, fault->at);
    if (fault_cuts_cable(fault)) {
        CableLoss *outage = arena_array(arena, CableLoss, 1);
        Spell spell = fault_spell(fault);
        *outage = (CableLoss){.from = spell.from,
                              spell.until,
                              1,
                              LOSE_ANY_FRAME,
                              .outage_edge = &self->edge,
                              .outages = spell};
        port_add_loss(port, outage);
    }
}
