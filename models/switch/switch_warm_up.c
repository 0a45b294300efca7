#include "models/switch/switch_warm_up.h"

#include "models/port/warm_up.h"

enum {
    LEAST_PORTS = 12,   /* fewer have too little to overlap */
    DEPARTURE_DEPTH = 4 /* the waiting packets to fetch for each port */
};

static void warm_ports(const SwitchPort *ports, size_t count, unsigned priority, SimTime end)
{
    for (size_t i = 0; i < count; i++) {
        prefetch_bytes(&ports[i].port, offsetof(Port, lanes));
        prefetch(&ports[i].port.lanes[priority]);
    }
    PacketWalk arrivals;
    PacketWalk departures;
    arrivals.count = departures.count = 0;
    for (size_t i = 0; i < count; i++) {
        const Port *port = &ports[i].port;
        packet_walk_add(&arrivals, port->inbound.head);
        packet_walk_add(&departures, port->lanes[priority].queue.head);
        prefetch(port->peer);
        prefetch(&port->alpha);
    }
    for (int depth = 1; depth < DEPARTURE_DEPTH; depth++) {
        packet_walk_step(&arrivals, end);
        packet_walk_step(&departures, end);
    }
    while (arrivals.count > 1)
        packet_walk_step(&arrivals, end);
}

static void warm_up(void *owner, SimTime end)
{
    const Switch *device = owner;
    for (uint32_t first = 0; first < device->port_count; first += WARM_UP_WIDTH)
        warm_ports(device->ports + first, MIN(device->port_count - first, WARM_UP_WIDTH),
                   device->usual_priority, end);
}

void switch_attach_warm_up(Switch *device)
{
    if (device->port_count >= LEAST_PORTS)
        device->partition->warm_up = (EventTarget){warm_up, device};
}
