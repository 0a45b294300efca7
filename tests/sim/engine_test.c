#include "sim/engine/engine.h"

#include "sim/base/random.h"
#include "tests/support/test.h"

enum {
    TIMERS = 23,
    SLOTS = 13,
    ALARMS = TIMERS + SLOTS,
};

typedef struct Shuffle Shuffle;

typedef struct {
    Shuffle *shuffle;
    Timer timer;
    Slot slot;
    SimTime due;
} Alarm;

/* Alarms that move and cancel each other at random. They are listed in the order that breaks ties,
 * so the next to fire is the first with the least `due`. */
struct Shuffle {
    Partition *partition;
    Alarm alarms[ALARMS];
    Random random;
    SimTime unit;
    int64_t fired;
    int64_t out_of_order;
};

static void move(Shuffle *self, uint32_t index, SimTime due)
{
    Alarm *alarm = &self->alarms[index];
    alarm->due = due;
    if (index < TIMERS && due == TIME_NEVER)
        timer_cancel(&alarm->timer);
    else if (index < TIMERS)
        timer_set(&alarm->timer, due);
    else if (due == TIME_NEVER)
        slot_clear(self->partition, alarm->slot);
    else
        slot_set(self->partition, alarm->slot, due);
}

static void on_alarm(void *owner, SimTime now)
{
    Alarm *fired = owner;
    Shuffle *self = fired->shuffle;
    const Alarm *first = self->alarms;
    for (const Alarm *alarm = self->alarms; alarm < self->alarms + ALARMS; alarm++)
        first = alarm->due < first->due ? alarm : first;
    self->out_of_order += first != fired || first->due != now;
    move(self, (uint32_t)(fired - self->alarms), TIME_NEVER);
    if (++self->fired > 20000)
        return;
    move(self, random_below(&self->random, ALARMS), TIME_NEVER);
    for (int i = 0; i < 2; i++) {
        SimTime due = now + self->unit * random_below(&self->random, 8);
        move(self, random_below(&self->random, ALARMS), due);
    }
}

/* Returns the time of the last event. */
static SimTime check_shuffle(SimTime unit)
{
    g_autoptr(Arena) arena = arena_new();
    Engine *engine = engine_new(arena, 1);
    Shuffle self = {engine_add_partition(engine, SLOTS), .random = {1}, .unit = unit};
    for (uint32_t i = ALARMS; i-- > 0;)
        self.alarms[i] = (Alarm){&self, .due = TIME_NEVER};
    for (Alarm *alarm = self.alarms + TIMERS; alarm < self.alarms + ALARMS; alarm++)
        alarm->slot = slot_new(self.partition, on_alarm, alarm);
    for (uint32_t i = 0; i < TIMERS; i++) {
        timer_init(&self.alarms[i].timer, self.partition, TIMER_WORK, on_alarm, &self.alarms[i]);
        move(&self, i, unit);
    }
    while (engine_run_window(engine, TIME_NEVER))
        continue;
    CHECK(self.fired > 20000);
    CHECK_EQUAL(self.out_of_order, 0);
    CHECK_EQUAL(engine_event_count(engine), self.fired);
    for (uint32_t i = 0; i < ALARMS; i++)
        CHECK(self.alarms[i].due == TIME_NEVER);
    return engine_last_event(engine);
}

TEST(events_fire_by_time_then_timers_first_then_by_creation)
{
    check_shuffle(1);
    check_shuffle(3 * MICROSECOND);
}

TEST(the_order_holds_across_many_epochs)
{
    CHECK(check_shuffle(SECOND + 1) > 100 * SECOND);
}

typedef struct Relay {
    struct Relay *next;
    Partition *partition;
    Slot slot;
    int64_t visits;
    SimTime last_at;
} Relay;

static void on_token(void *owner, SimTime now)
{
    Relay *self = owner;
    self->visits++;
    self->last_at = now;
    slot_clear(self->partition, self->slot);
    slot_set_remotely(self->next->partition, self->next->slot, now + NANOSECOND);
}

TEST(a_token_wakes_idle_partitions_in_any_order_and_stops_at_the_limit)
{
    enum {
        COUNT = 101,
        STRIDE = 37
    };
    g_autoptr(Arena) arena = arena_new();
    Engine *engine = engine_new(arena, COUNT);
    engine_limit_lookahead(engine, NANOSECOND);
    Relay relays[COUNT];
    for (int i = 0; i < COUNT; i++) {
        relays[i] =
            (Relay){&relays[(i + STRIDE) % COUNT], .partition = engine_add_partition(engine, 1)};
        relays[i].slot = slot_new(relays[i].partition, on_token, &relays[i]);
    }
    slot_set_remotely(relays[0].partition, relays[0].slot, 0);
    while (engine_run_window(engine, 3 * NANOSECOND * COUNT))
        continue;
    for (int hop = 0; hop < COUNT; hop++) {
        CHECK_EQUAL(relays[hop * STRIDE % COUNT].visits, 3);
        CHECK_EQUAL(relays[hop * STRIDE % COUNT].last_at, (2 * COUNT + hop) * NANOSECOND);
    }
    CHECK_EQUAL(engine_next_event(engine), 3 * NANOSECOND * COUNT);
}

TEST(timers_are_found_by_purpose_and_set_by_only_brings_them_forward)
{
    g_autoptr(Arena) arena = arena_new();
    Engine *engine = engine_new(arena, 2);
    Timer work;
    Timer retry;
    timer_init(&work, engine_add_partition(engine, 0), TIMER_WORK, NULL, NULL);
    timer_init(&retry, engine_add_partition(engine, 0), TIMER_RETRY, NULL, NULL);
    timer_set(&retry, 5);
    timer_set_by(&work, 50);
    timer_set_by(&work, 60);
    CHECK_EQUAL(engine_next_timer(engine, TIMER_WORK), 50);
    timer_set_by(&work, 40);
    CHECK_EQUAL(engine_next_timer(engine, TIMER_WORK), 40);
    CHECK_EQUAL(engine_next_timer(engine, TIMER_RETRY), 5);
    timer_cancel(&retry);
    CHECK(engine_next_timer(engine, TIMER_RETRY) == TIME_NEVER);
}
