#include "models/nic/nic_warm_up.h"

#include "models/nic/queue_pair_private.h"
#include "models/port/warm_up.h"

/* The NICs of one partition; any beyond these go without. */
typedef struct {
    size_t count;
    const Nic *nics[WARM_UP_WIDTH];
} NicList;

static void warm_sender(const Nic *nic)
{
    if (!nic->port.backlog)
        return;
    unsigned priority = (unsigned)__builtin_ctz(nic->port.backlog);
    prefetch(nic->port.peer);
    prefetch(&nic->port.lanes[priority]);
    const QueuePair *sender = nic->senders[priority].head;
    if (sender)
        requester_prefetch(sender);
}

static void warm_up(void *owner, SimTime end)
{
    const NicList *list = owner;
    for (size_t i = 0; i < list->count; i++) {
        const Nic *nic = list->nics[i];
        prefetch_bytes(&nic->port, offsetof(Port, lanes));
        prefetch(&nic->port.pool);
        prefetch_bytes(&nic->settings, offsetof(Nic, buffer) - offsetof(Nic, settings));
    }
    PacketWalk arrivals;
    arrivals.count = 0;
    for (size_t i = 0; i < list->count; i++) {
        packet_walk_add(&arrivals, list->nics[i]->port.inbound.head);
        warm_sender(list->nics[i]);
    }
    while (arrivals.count > 0) {
        for (size_t i = 0; i < arrivals.count; i++)
            responder_prefetch(arrivals.next[i]->header.target);
        packet_walk_step(&arrivals, end);
    }
}

void nic_attach_warm_up(Nic *nic)
{
    Partition *partition = nic->port.partition;
    /* A lone NIC has nothing to overlap with. */
    if (partition->slot_count <= SLOTS_PER_PORT)
        return;
    if (!partition->warm_up.handler)
        partition->warm_up = (EventTarget){warm_up, arena_array(nic->port.pool->arena, NicList, 1)};
    if (partition->warm_up.handler != warm_up)
        return;
    NicList *list = partition->warm_up.owner;
    if (list->count < WARM_UP_WIDTH)
        list->nics[list->count++] = nic;
}
