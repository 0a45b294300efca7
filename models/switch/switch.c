#include "models/switch/switch.h"

#include "models/port/buffer.h"
#include "models/port/pfc.h"
#include "models/switch/switch_warm_up.h"

/* NULL if there is no route. Without `path_choice` it is ECMP. */
G_ALWAYS_INLINE static inline SwitchPort *
choose_egress(Switch *self, const PathChoiceOps *path_choice, const Packet *packet, SimTime now)
{
    const PacketHeader *header = &packet->header;
    NextHops hops = self->hops[self->choices[header->route_group]];
    if (hops.count == 0)
        return G_UNLIKELY(next_hops_unreachable(hops)) ? NULL : &self->ports[header->last_port];
    uint32_t member = 0;
    if (hops.count > 1)
        member = path_choice ? path_choice->choose(self, hops, packet, now)
                             : ecmp_member(header->flow_hash, self->salt, hops.count);
    return &self->ports[self->hop_ports[hops.first + member]];
}

static void consider_marking(Switch *self, SwitchPort *egress, Packet *packet, Bytes queued)
{
    const EcnSettings *ecn = &egress->settings->ecn;
    if ((packet->flags & (PACKET_ECN_CAPABLE | PACKET_ECN_MARKED)) != PACKET_ECN_CAPABLE)
        return;
    if (queued > ecn->kmax || random_fraction(&self->random) * (double)(ecn->kmax - ecn->kmin) <
                                  ecn->pmax * (double)(queued - ecn->kmin)) {
        packet->flags |= PACKET_ECN_MARKED;
        egress->port.incidents.ecn_marks++;
    }
}

/* `queued` is what the packet's lane holds without it. */
static inline void mark_at(MarkingPoint point, Switch *self, SwitchPort *egress, Packet *packet,
                           Bytes queued)
{
    if (G_LIKELY(queued <= self->least_kmin))
        return;
    const EcnSettings *ecn = &egress->settings->ecn;
    if (queued > ecn->kmin && ecn->enabled && ecn->mark_on == point)
        consider_marking(self, egress, packet, queued);
}

static inline bool is_too_long_for_lossy(const Switch *self, const Port *ingress,
                                         const SwitchPort *egress, const Packet *packet)
{
    return !buffer_is_lossless(ingress, packet) &&
           (double)egress->port.lanes[packet->priority].queued_bytes >
               egress->settings->lossy_alpha * (double)buffer_free_bytes(&self->buffer);
}

/* For a packet that has just joined the lane. */
static inline void count_queued(Port *egress, unsigned priority, Bytes size, SimTime now)
{
    Lane *lane = &egress->lanes[priority];
    lane->queued_bytes += size;
    lane->peak_queued_bytes = MAX(lane->peak_queued_bytes, lane->queued_bytes);
    port_add_backlog(egress, priority, now);
}

static void join_queue(Switch *self, const Port *ingress, SwitchPort *egress, Packet *packet,
                       SimTime now)
{
    unsigned priority = packet->priority;
    packet->ingress = ingress->index;
    if (egress->settings->service_order == SERVICE_FIFO) {
        packet_queue_push(&egress->port.lanes[priority].queue, packet);
    } else {
        if (!egress->rotas[priority])
            egress->rotas[priority] = input_rota_new(self->pool->arena, self->port_count);
        input_rota_push(egress->rotas[priority], packet);
    }
    count_queued(&egress->port, priority, packet->buffered_bytes, now);
}

G_GNUC_NO_INLINE static void enqueue_any(Switch *self, Port *ingress, SwitchPort *egress,
                                         Packet *packet, SimTime now)
{
    if (is_too_long_for_lossy(self, ingress, egress, packet)) {
        port_drop_outgoing(&egress->port, packet, DROP_BUFFER);
        return;
    }
    if (!buffer_admit(&self->buffer, ingress, packet, now))
        return;
    mark_at(MARK_ON_ARRIVAL, self, egress, packet,
            egress->port.lanes[packet->priority].queued_bytes);
    join_queue(self, ingress, egress, packet, now);
}

/* A short cut for most packets: lossless, within their threshold, and bound for a short FIFO. */
G_GNUC_NO_INLINE static void enqueue(Switch *self, Port *ingress, SwitchPort *egress,
                                     Packet *packet, SimTime now)
{
    unsigned priority = packet->priority;
    Lane *lane = &egress->port.lanes[priority];
    uint32_t size = buffer_cells_for(&self->buffer, packet->frame_bytes);
    if (G_UNLIKELY(self->has_rotas || lane->queued_bytes > self->least_kmin ||
                   !buffer_is_lossless(ingress, packet) ||
                   !buffer_charge_pool(&self->buffer, ingress, priority, size))) {
        enqueue_any(self, ingress, egress, packet, now);
        return;
    }
    packet->buffered_bytes = size;
    packet->ingress = ingress->index;
    packet_queue_push(&lane->queue, packet);
    count_queued(&egress->port, priority, size, now);
}

static void release_flooded(Switch *self, Packet *packet, SimTime now)
{
    if (--packet->copies_left > 0)
        return;
    buffer_release(&self->buffer, &self->ports[packet->ingress].port, packet, now);
    port_drop_outgoing(&self->ports[packet->header.last_port].port, packet, DROP_FLOOD);
}

/* The packet is stored once, and keeps its buffer until the last copy has headed its queue. */
static void flood(Switch *self, Port *ingress, Packet *packet, SimTime now)
{
    if (!buffer_admit(&self->buffer, ingress, packet, now))
        return;
    packet->ingress = ingress->index;
    packet->copies_left = 1;
    for (SwitchPort *egress = self->ports; egress < self->ports + self->port_count; egress++) {
        if (&egress->port == ingress || egress->port.closure ||
            is_too_long_for_lossy(self, ingress, egress, packet))
            continue;
        Packet *copy = packet_new(self->pool);
        *copy = *packet;
        copy->kind = PACKET_COPY;
        copy->flags = 0;
        copy->original = packet;
        packet->copies_left++;
        join_queue(self, ingress, egress, copy, now);
    }
    release_flooded(self, packet, now);
}

G_GNUC_NO_INLINE static void turn_away(Switch *self, Port *ingress, SwitchPort *egress,
                                       Packet *packet, SimTime now)
{
    if (!egress)
        port_drop_incoming(ingress, packet, DROP_NO_ROUTE);
    else if (!(egress->port.closure & PORT_MAC_EXPIRED))
        port_drop_outgoing(&egress->port, packet, DROP_LINK_DOWN);
    else if (self->floods_lossless || !buffer_is_lossless(ingress, packet))
        flood(self, ingress, packet, now);
    else
        port_drop_outgoing(&egress->port, packet, DROP_FLOOD);
}

G_ALWAYS_INLINE static inline void forward(Switch *self, Port *ingress, SwitchPort *egress,
                                           Packet *packet, SimTime now)
{
    if (G_UNLIKELY(packet->frame_bytes > ingress->largest_frame))
        port_drop_incoming(ingress, packet, DROP_MTU);
    else if (G_UNLIKELY(!egress || egress->port.closure))
        turn_away(self, ingress, egress, packet, now);
    else if (G_UNLIKELY(packet->frame_bytes > egress->port.largest_frame))
        port_drop_outgoing(&egress->port, packet, DROP_MTU);
    else if (G_UNLIKELY(--packet->header.ttl == 0))
        port_drop_incoming(ingress, packet, DROP_TTL);
    else if (port_is_clear(&egress->port, packet->priority, now))
        port_send(&egress->port, packet, now);
    else
        enqueue(self, ingress, egress, packet, now);
}

G_GNUC_NO_INLINE static void forward_by_choice(Switch *self, Port *ingress, Packet *packet,
                                               SimTime now)
{
    forward(self, ingress, choose_egress(self, self->path_choice, packet, now), packet, now);
}

/* Every call that it makes is its last act, which spares it saving registers. */
static void on_arrival(void *owner, SimTime now)
{
    Port *ingress = owner;
    Packet *packet = port_receive(ingress);
    Switch *self = ingress->device;
    if (G_UNLIKELY(self->path_choice))
        forward_by_choice(self, ingress, packet, now);
    else
        forward(self, ingress, choose_egress(self, NULL, packet, now), packet, now);
}

/* Under cut-through. An output that is faster than the input would run dry, so it gets the packet
 * only once its tail is in. */
static void on_head_arrival(void *owner, SimTime now)
{
    SwitchPort *input = owner;
    Port *ingress = &input->port;
    Switch *self = ingress->device;
    SwitchPort *egress = g_steal_pointer(&input->storing_for);
    if (!egress) {
        Packet *packet = ingress->inbound.head;
        port_classify(ingress, packet);
        egress = choose_egress(self, self->path_choice, packet, now);
        Bytes to_come = port_wire_bytes(ingress, packet) - CUT_THROUGH_BYTES;
        if (to_come > 0 && egress &&
            egress->port.pace.scaled_ps_per_byte < ingress->pace.scaled_ps_per_byte) {
            input->storing_for = egress;
            slot_set(ingress->partition, ingress->arrival_slot,
                     now + pace_time(ingress->pace, to_come));
            return;
        }
    }
    forward(self, ingress, egress, port_receive(ingress), now);
}

/* A packet gives up its buffer as it starts to leave. */
G_ALWAYS_INLINE static inline Packet *dequeue(Switch *self, SwitchPort *egress, unsigned priority,
                                              SimTime now)
{
    Lane *lane = &egress->port.lanes[priority];
    Packet *packet = G_LIKELY(lane->queue.head) ? packet_queue_pop(&lane->queue)
                                                : input_rota_pop(egress->rotas[priority]);
    __builtin_prefetch(lane->queue.head);
    lane->queued_bytes -= packet->buffered_bytes;
    if (lane->queued_bytes == 0)
        egress->port.backlog &= (PrioritySet)~priority_bit(priority);
    mark_at(MARK_ON_DEPARTURE, self, egress, packet, lane->queued_bytes);
    if (G_UNLIKELY(packet->kind == PACKET_COPY))
        release_flooded(self, packet->original, now);
    else
        buffer_release(&self->buffer, &self->ports[packet->ingress].port, packet, now);
    return packet;
}

/* A host is sent the copy, and ignores it. A routed port discards it. */
static void spend_copy(SwitchPort *egress, Packet *copy, SimTime now)
{
    if (egress->faces_nic) {
        port_occupy(&egress->port, copy, now);
        port_count_sent(&egress->port, copy);
    }
    packet_free(egress->port.pool, copy);
}

static void on_transmit(void *owner, SimTime now)
{
    SwitchPort *egress = owner;
    Port *port = &egress->port;
    PrioritySet ready = port_begin_transmit(port, now);
    if (ready) {
        unsigned priority = port_next_lane(port, ready);
        Packet *packet = dequeue(port->device, egress, priority, now);
        if (lanes_contend(ready))
            port_charge_lane(port, priority, packet);
        if (G_UNLIKELY(packet->kind == PACKET_COPY))
            spend_copy(egress, packet, now);
        else
            port_send(port, packet, now);
    }
    port_end_transmit(port, now);
}

void switch_init(Switch *self, const SwitchSpec *spec)
{
    *self = (Switch){.ports = arena_array(spec->pool->arena, SwitchPort, spec->port_count),
                     .buffer = {.pool = spec->pool_bytes, .cell = (uint32_t)spec->cell},
                     .least_kmin = INT64_MAX,
                     .random = spec->random,
                     .port_count = spec->port_count,
                     .partition = spec->partition,
                     .pool = spec->pool};
    self->salt = random_next(&self->random);
    switch_use_routes(self, spec->routes);
    switch_attach_warm_up(self);
}

void switch_use_routes(Switch *self, const SwitchRoutes *routes)
{
    self->choices = routes->choices;
    self->hops = (const void *)routes->hops->data;
    self->hop_ports = (const void *)routes->ports->data;
}

Port *switch_init_port(Switch *self, uint32_t index, const SwitchSettings *settings, Bytes headroom)
{
    Port *port = &self->ports[index].port;
    self->ports[index].settings = settings;
    if (settings->ecn.enabled)
        self->least_kmin = MIN(self->least_kmin, settings->ecn.kmin);
    self->has_rotas = self->has_rotas || settings->service_order != SERVICE_FIFO;
    port_init(port, &(PortSpec){self->partition, self->pool, &self->buffer, self, (uint16_t)index,
                                &settings->port, on_arrival, on_transmit});
    port->cuts_through = settings->cut_through;
    if (port->cuts_through)
        slot_intercept(self->partition, port->arrival_slot, (EventTarget){on_head_arrival, port});
    pfc_attach(port, &settings->pfc.common, self->pool->arena);
    self->usual_priority = port->lossless ? (uint8_t)__builtin_ctz(port->lossless) : 0;
    port->xoff = settings->pfc.xoff;
    port->alpha = settings->pfc.alpha;
    port->headroom = headroom;
    return port;
}

const Packet *switch_lane_head(const SwitchPort *egress, unsigned priority)
{
    const InputRota *rota = egress->rotas[priority];
    return rota ? rota->last->next->packets.head : egress->port.lanes[priority].queue.head;
}

void switch_drop_head(SwitchPort *egress, unsigned priority, DropCause cause, SimTime now)
{
    Packet *packet = dequeue(egress->port.device, egress, priority, now);
    if (packet->kind == PACKET_COPY)
        packet_free(egress->port.pool, packet);
    else
        port_drop_outgoing(&egress->port, packet, cause);
}
