#include "sim/engine/engine.h"

/* Partitions whose next events are summed up in one entry, so that idle ones are passed in bulk. */
enum {
    GROUP_SIZE = 32
};

/* Bounds a window where no link does, so that the caller regains control. */
#define LONGEST_WINDOW (10 * MICROSECOND)

/* With SLOT_HORIZON on top, slot times still fit the 44 bits that a key has for them. */
#define EPOCH_LENGTH (4 * SECOND)

struct Engine {
    Arena *arena;
    Partition *partitions;
    uint32_t partition_count;
    uint32_t capacity;
    SimTime *due;       /* per partition: no event before this */
    SimTime *group_due; /* the same per group */
    uint32_t group_count;
    SimTime lookahead;
    SimTime epoch;
    int64_t events;
};

static void clear_partitions(void *data)
{
    Engine *self = data;
    for (uint32_t i = 0; i < self->partition_count; i++)
        partition_clear(&self->partitions[i]);
}

static SimTime *never_due(Arena *arena, uint32_t count)
{
    SimTime *times = arena_array(arena, SimTime, count);
    for (uint32_t i = 0; i < count; i++)
        times[i] = TIME_NEVER;
    return times;
}

Engine *engine_new(Arena *arena, uint32_t partition_count)
{
    Engine *self = arena_array(arena, Engine, 1);
    self->arena = arena;
    self->partitions = arena_array(arena, Partition, partition_count);
    self->capacity = partition_count;
    self->group_count = (uint32_t)divide_up(partition_count, GROUP_SIZE);
    self->due = never_due(arena, partition_count);
    self->group_due = never_due(arena, self->group_count);
    self->lookahead = LONGEST_WINDOW;
    return arena_adopt(arena, self, clear_partitions);
}

Partition *engine_add_partition(Engine *self, uint32_t slot_count)
{
    g_assert(self->partition_count < self->capacity);
    uint32_t index = self->partition_count++;
    Partition *partition = &self->partitions[index];
    partition_init(partition, self->arena, slot_count);
    partition->due = &self->due[index];
    partition->group_due = &self->group_due[index / GROUP_SIZE];
    return partition;
}

void engine_limit_lookahead(Engine *self, SimTime delay)
{
    g_assert(delay > 0);
    self->lookahead = MIN(self->lookahead, delay);
}

SimTime engine_lookahead(const Engine *self)
{
    return self->lookahead;
}

SimTime engine_next_event(const Engine *self)
{
    SimTime earliest = TIME_NEVER;
    for (uint32_t group = 0; group < self->group_count; group++)
        earliest = MIN(earliest, self->group_due[group]);
    return earliest;
}

static void run_group(Engine *self, uint32_t group, SimTime end)
{
    uint32_t first = group * GROUP_SIZE;
    uint32_t last = MIN(first + GROUP_SIZE, self->partition_count);
    for (uint32_t i = first; i < last; i++) {
        if (self->due[i] < end) {
            self->events += partition_run(&self->partitions[i], end);
            self->due[i] = partition_next_event(&self->partitions[i]);
        }
    }
    SimTime earliest = TIME_NEVER;
    for (uint32_t i = first; i < last; i++)
        earliest = MIN(earliest, self->due[i]);
    self->group_due[group] = earliest;
}

bool engine_run_window(Engine *self, SimTime limit)
{
    SimTime start = engine_next_event(self);
    if (start >= limit)
        return false;
    if (start - self->epoch > EPOCH_LENGTH) {
        self->epoch = start;
        for (uint32_t i = 0; i < self->partition_count; i++)
            partition_move_epoch(&self->partitions[i], start);
    }
    SimTime end = MIN(start + self->lookahead, limit);
    for (uint32_t group = 0; group < self->group_count; group++)
        if (self->group_due[group] < end)
            run_group(self, group, end);
    return true;
}

SimTime engine_last_event(const Engine *self)
{
    SimTime latest = 0;
    for (uint32_t i = 0; i < self->partition_count; i++)
        latest = MAX(latest, self->partitions[i].last_event);
    return latest;
}

SimTime engine_next_timer(const Engine *self, TimerPurpose purpose)
{
    SimTime earliest = TIME_NEVER;
    for (uint32_t i = 0; i < self->partition_count; i++) {
        SimTime next = partition_next_timer(&self->partitions[i], purpose);
        earliest = MIN(earliest, next);
    }
    return earliest;
}

int64_t engine_event_count(const Engine *self)
{
    return self->events;
}
