#include "sim/engine/engine.h"

#include "sim/engine/crew.h"

/* Partitions whose next events are summed up in one entry, so that idle ones are passed in bulk. */
enum {
    GROUP_SIZE = 16
};

/* Bounds a window where no link does, so that the caller regains control. */
#define LONGEST_WINDOW (10 * MICROSECOND)

/* With SLOT_HORIZON on top, slot times still fit the 44 bits that a key has for them. */
#define EPOCH_LENGTH (4 * SECOND)

typedef struct {
    Partition *partition;
    int64_t load; /* events */
} Member;

/* The partitions that one thread runs. */
typedef struct {
    _Alignas(64) Member *members;
    SimTime *due;       /* per member: no event before this */
    SimTime *group_due; /* the same per group */
    uint32_t member_count;
    uint32_t group_count;
    int64_t window_events;
} Shard;

struct Engine {
    Arena *arena;
    Partition *partitions;
    uint32_t partition_count;
    uint32_t capacity;
    Division division;
    Arena *shard_arena;
    Shard *shards;
    Crew *crew; /* NULL with one shard */
    double former_crews_cpu_s;
    SimTime lookahead;
    SimTime epoch;
    SimTime window_end;
    int64_t window_events; /* of the latest */
    int64_t events;
};

static void engine_clear(void *data)
{
    Engine *self = data;
    crew_free(self->crew);
    arena_free(self->shard_arena);
    for (uint32_t i = 0; i < self->partition_count; i++)
        partition_clear(&self->partitions[i]);
}

/* In cache lines of its own. */
static SimTime *never_due(Arena *arena, uint32_t count)
{
    SimTime *times = arena_allocate(arena, (size_t)round_up(count, 8) * sizeof(SimTime), 64);
    for (uint32_t i = 0; i < count; i++)
        times[i] = TIME_NEVER;
    return times;
}

static void shard_init(Shard *self, Arena *arena, uint32_t capacity)
{
    self->members = arena_array(arena, Member, capacity);
    self->group_count = (uint32_t)divide_up(capacity, GROUP_SIZE);
    self->due = never_due(arena, capacity);
    self->group_due = never_due(arena, self->group_count);
}

static void shard_add(Shard *self, Partition *partition)
{
    uint32_t index = self->member_count++;
    self->members[index].partition = partition;
    partition->due = &self->due[index];
    partition->group_due = &self->group_due[index / GROUP_SIZE];
}

Engine *engine_new(Arena *arena, uint32_t partition_count)
{
    Engine *self = arena_array(arena, Engine, 1);
    self->arena = arena;
    self->partitions = arena_array(arena, Partition, partition_count);
    self->capacity = partition_count;
    self->division.shard_count = 1;
    self->shards = arena_array(arena, Shard, 1);
    shard_init(self->shards, arena, partition_count);
    self->lookahead = LONGEST_WINDOW;
    return arena_adopt(arena, self, engine_clear);
}

Partition *engine_add_partition(Engine *self, uint32_t slot_count)
{
    g_assert(self->partition_count < self->capacity && !self->shard_arena);
    Partition *partition = &self->partitions[self->partition_count++];
    partition_init(partition, self->arena, slot_count);
    shard_add(self->shards, partition);
    return partition;
}

void engine_divide(Engine *self, const Division *division)
{
    uint32_t count = division->shard_count;
    if (count != self->division.shard_count) {
        self->former_crews_cpu_s = engine_helpers_cpu_s(self);
        crew_free(self->crew);
        self->crew = count > 1 ? crew_new(count, division->least_events == 0) : NULL;
    }
    self->division = *division;
    Arena *arena = arena_new();
    uint32_t *sizes = arena_array(arena, uint32_t, count);
    for (uint32_t i = 0; i < self->partition_count; i++)
        sizes[division->shards[i]]++;
    self->shards = arena_array(arena, Shard, count);
    for (uint32_t shard = 0; shard < count; shard++)
        shard_init(&self->shards[shard], arena, sizes[shard]);
    for (uint32_t i = 0; i < self->partition_count; i++) {
        Partition *partition = &self->partitions[i];
        SimTime due = *partition->due;
        shard_add(&self->shards[division->shards[i]], partition);
        partition_note_due(partition, due);
    }
    arena_free(self->shard_arena);
    self->shard_arena = arena;
}

uint32_t engine_partition_count(const Engine *self)
{
    return self->partition_count;
}

uint32_t engine_partition_number(const Engine *self, const Partition *partition)
{
    return (uint32_t)(partition - self->partitions);
}

void engine_take_loads(Engine *self, int64_t *events)
{
    for (Shard *shard = self->shards; shard < self->shards + self->division.shard_count; shard++) {
        for (uint32_t i = 0; i < shard->member_count; i++) {
            Member *member = &shard->members[i];
            events[engine_partition_number(self, member->partition)] = member->load;
            member->load = 0;
        }
    }
}

double engine_helpers_cpu_s(const Engine *self)
{
    return self->former_crews_cpu_s + (self->crew ? crew_cpu_s(self->crew) : 0);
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
    for (const Shard *shard = self->shards; shard < self->shards + self->division.shard_count;
         shard++)
        for (uint32_t group = 0; group < shard->group_count; group++)
            earliest = MIN(earliest, shard->group_due[group]);
    return earliest;
}

static int64_t run_group(const Shard *self, uint32_t group, SimTime end)
{
    uint32_t first = group * GROUP_SIZE;
    uint32_t last = MIN(first + GROUP_SIZE, self->member_count);
    SimTime *due = self->due;
    int64_t total = 0;
    for (uint32_t i = first; i < last; i++) {
        if (due[i] < end) {
            Member *member = &self->members[i];
            int64_t events = partition_run(member->partition, end);
            member->load += events;
            total += events;
            due[i] = partition_next_event(member->partition);
        }
    }
    SimTime earliest = TIME_NEVER;
    for (uint32_t i = first; i < last; i++)
        earliest = MIN(earliest, due[i]);
    self->group_due[group] = earliest;
    return total;
}

static void run_shard(void *engine, uint32_t index)
{
    const Engine *self = engine;
    Shard *shard = &self->shards[index];
    int64_t events = 0;
    for (uint32_t group = 0; group < shard->group_count; group++)
        if (shard->group_due[group] < self->window_end)
            events += run_group(shard, group, self->window_end);
    shard->window_events = events;
}

static void for_each_shard(const Engine *self, CrewTask task, void *data)
{
    if (self->window_events >= self->division.least_events) {
        crew_run(self->crew, task, data);
        return;
    }
    for (uint32_t shard = 0; shard < self->division.shard_count; shard++)
        task(data, shard);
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
    self->window_end = MIN(start + self->lookahead, limit);
    if (self->crew) {
        for_each_shard(self, run_shard, self);
        for_each_shard(self, self->division.collect, self->division.owner);
    } else {
        run_shard(self, 0);
    }
    self->window_events = 0;
    for (uint32_t shard = 0; shard < self->division.shard_count; shard++)
        self->window_events += self->shards[shard].window_events;
    self->events += self->window_events;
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
