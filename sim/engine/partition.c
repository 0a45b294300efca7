#include "sim/engine/partition.h"

#include <string.h>

void partition_init(Partition *self, Arena *arena, uint32_t slot_count)
{
    g_assert(slot_count <= MOST_SLOTS);
    self->slot_count = MAX(slot_count, 1);
    size_t tree_size = 2 * sizeof(uint64_t) * self->slot_count;
    self->tree = memset(arena_allocate(arena, tree_size, 64), 0xff, tree_size);
    self->targets = arena_array(arena, EventTarget, self->slot_count);
}

void partition_clear(Partition *self)
{
    g_free(self->heap);
}

Slot slot_new(Partition *partition, EventHandler handler, void *owner)
{
    g_assert(partition->slots_taken < partition->slot_count);
    partition->targets[partition->slots_taken] = (EventTarget){handler, owner};
    return partition->slot_count + partition->slots_taken++;
}

void timer_init(Timer *self, Partition *partition, TimerPurpose purpose, EventHandler handler,
                void *owner)
{
    uint32_t rank = partition->timer_count++;
    *self = (Timer){partition, {handler, owner}, .rank = rank, .purpose = purpose};
    /* The heap has room for every timer, so that setting one never allocates. */
    if ((rank & (rank + 1)) == 0)
        partition->heap = g_renew(PendingTimer, partition->heap, 2 * ((size_t)rank + 1));
}

static bool precedes(PendingTimer a, PendingTimer b)
{
    return a.at < b.at || (a.at == b.at && a.timer->rank < b.timer->rank);
}

static void put(Partition *self, uint32_t position, PendingTimer entry)
{
    self->heap[position] = entry;
    entry.timer->position = position;
}

/* Fills the hole at `position` with `entry`, wherever in the heap that belongs. */
static void settle(Partition *self, uint32_t position, PendingTimer entry)
{
    const PendingTimer *heap = self->heap;
    for (; position > 1 && precedes(entry, heap[position / 2]); position /= 2)
        put(self, position, heap[position / 2]);
    for (uint32_t child = 2 * position; child <= self->heap_size; child = 2 * position) {
        if (child < self->heap_size && precedes(heap[child + 1], heap[child]))
            child++;
        if (!precedes(heap[child], entry))
            break;
        put(self, position, heap[child]);
        position = child;
    }
    put(self, position, entry);
}

static SimTime first_timer(const Partition *self)
{
    return self->heap_size ? self->heap[1].at : TIME_NEVER;
}

void timer_set(Timer *self, SimTime at)
{
    Partition *partition = self->partition;
    uint32_t position = timer_is_set(self) ? self->position : ++partition->heap_size;
    settle(partition, position, (PendingTimer){at, self});
    if (at < partition->window_end)
        partition->stop_key = MIN(partition->stop_key, slot_key(partition, 0, at));
    else
        partition_note_due(partition, at);
}

void timer_cancel(Timer *self)
{
    if (!timer_is_set(self))
        return;
    Partition *partition = self->partition;
    PendingTimer last = partition->heap[partition->heap_size--];
    if (last.timer != self)
        settle(partition, self->position, last);
    self->position = 0;
}

static SimTime time_of(const Partition *self, uint64_t key)
{
    return self->epoch + (SimTime)(key >> SLOT_BITS);
}

static int64_t run_slots(Partition *self)
{
    const uint64_t *root = &self->tree[1];
    const EventTarget *targets = self->targets;
    uint64_t first_slot = self->slot_count;
    int64_t events = 0;
    SimTime now = self->last_event;
    for (uint64_t key = *root; key < self->stop_key; key = *root, events++) {
        const EventTarget *target = &targets[(key & ((1U << SLOT_BITS) - 1)) - first_slot];
        now = time_of(self, key);
        target->handler(target->owner, now);
    }
    self->last_event = now;
    return events;
}

int64_t partition_run(Partition *self, SimTime end)
{
    int64_t events = 0;
    self->window_end = end;
    for (;;) {
        SimTime timer_at = first_timer(self);
        self->stop_key = slot_key(self, 0, MIN(timer_at, end));
        if (self->tree[1] < self->stop_key) {
            events += run_slots(self);
        } else if (timer_at < end) {
            Timer *timer = self->heap[1].timer;
            timer_cancel(timer);
            self->last_event = timer_at;
            timer->target.handler(timer->target.owner, timer_at);
            events++;
        } else {
            self->window_end = 0;
            return events;
        }
    }
}

SimTime partition_next_event(const Partition *self)
{
    SimTime slot_at = self->tree[1] == SLOT_IDLE ? TIME_NEVER : time_of(self, self->tree[1]);
    return MIN(slot_at, first_timer(self));
}

SimTime partition_next_timer(const Partition *self, TimerPurpose purpose)
{
    SimTime earliest = TIME_NEVER;
    for (uint32_t i = 1; i <= self->heap_size; i++)
        if (self->heap[i].timer->purpose == purpose)
            earliest = MIN(earliest, self->heap[i].at);
    return earliest;
}

void partition_move_epoch(Partition *self, SimTime epoch)
{
    for (uint32_t node = 1; node < 2 * self->slot_count; node++)
        if (self->tree[node] != SLOT_IDLE)
            self->tree[node] -= (uint64_t)(epoch - self->epoch) << SLOT_BITS;
    self->epoch = epoch;
}
