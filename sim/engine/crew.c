#include "sim/engine/crew.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

/* Waking a thread takes some tens of microseconds. */
enum {
    SHORTEST_SPIN_US = 2,
    LONGEST_SPIN_US = 256
};

/* A count that only rises, and that threads can wait for. These are POSIX's locks and not GLib's,
 * which ThreadSanitizer cannot see. */
typedef struct {
    _Alignas(64) _Atomic uint64_t count;
    atomic_uint sleepers;
    pthread_mutex_t lock;
    pthread_cond_t risen;
} Tally;

typedef struct {
    _Alignas(64) _Atomic uint64_t claimed; /* the latest round in which its share was begun */
    Crew *crew;
    pthread_t thread;
    bool has_thread;
    int64_t spin_us;
} Seat;

struct Crew {
    Tally rounds;
    Tally shares_done;
    CrewTask task;
    void *data;
    atomic_bool dismissed;
    bool strict;
    uint32_t size;
    Seat *seats;
};

static void tally_init(Tally *self)
{
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->risen, NULL);
}

static void tally_clear(Tally *self)
{
    pthread_mutex_destroy(&self->lock);
    pthread_cond_destroy(&self->risen);
}

static uint64_t tally_raise(Tally *self)
{
    uint64_t count = ++self->count;
    if (self->sleepers > 0) {
        pthread_mutex_lock(&self->lock);
        pthread_mutex_unlock(&self->lock);
        pthread_cond_broadcast(&self->risen);
    }
    return count;
}

static void tally_await(Tally *self, uint64_t count, Seat *waiter)
{
    if (self->count >= count)
        return;
    int64_t began_us = g_get_monotonic_time();
    while (self->count < count && g_get_monotonic_time() - began_us < waiter->spin_us)
        continue;
    if (self->count < count) {
        pthread_mutex_lock(&self->lock);
        self->sleepers++;
        while (self->count < count)
            pthread_cond_wait(&self->risen, &self->lock);
        self->sleepers--;
        pthread_mutex_unlock(&self->lock);
    }
    bool was_short = g_get_monotonic_time() - began_us < LONGEST_SPIN_US;
    waiter->spin_us = was_short ? MIN(2 * waiter->spin_us, LONGEST_SPIN_US)
                                : MAX(waiter->spin_us / 4, SHORTEST_SPIN_US);
}

static void do_share_if_unclaimed(Seat *seat, uint64_t round)
{
    Crew *crew = seat->crew;
    uint64_t previous = round - 1;
    if (!atomic_compare_exchange_strong(&seat->claimed, &previous, round))
        return;
    crew->task(crew->data, (uint32_t)(seat - crew->seats));
    tally_raise(&crew->shares_done);
}

static void *help(void *data)
{
    Seat *seat = data;
    Crew *crew = seat->crew;
    for (uint64_t round = 0;;) {
        tally_await(&crew->rounds, round + 1, seat);
        round = crew->rounds.count;
        if (crew->dismissed)
            return NULL;
        do_share_if_unclaimed(seat, round);
    }
}

Crew *crew_new(uint32_t size, bool strict)
{
    Crew *self = g_aligned_alloc0(1, sizeof(Crew), _Alignof(Crew));
    tally_init(&self->rounds);
    tally_init(&self->shares_done);
    self->strict = strict;
    self->size = size;
    self->seats = g_aligned_alloc0(size, sizeof(Seat), _Alignof(Seat));
    for (uint32_t i = 0; i < size; i++) {
        Seat *seat = &self->seats[i];
        seat->crew = self;
        seat->spin_us = SHORTEST_SPIN_US;
        /* If the system has no thread to give, the share falls to the caller. */
        seat->has_thread = i > 0 && pthread_create(&seat->thread, NULL, help, seat) == 0;
    }
    return self;
}

void crew_free(Crew *self)
{
    if (!self)
        return;
    self->dismissed = true;
    tally_raise(&self->rounds);
    for (uint32_t i = 0; i < self->size; i++)
        if (self->seats[i].has_thread)
            pthread_join(self->seats[i].thread, NULL);
    tally_clear(&self->rounds);
    tally_clear(&self->shares_done);
    g_aligned_free(self->seats);
    g_aligned_free(self);
}

void crew_run(Crew *self, CrewTask task, void *data)
{
    self->task = task;
    self->data = data;
    uint64_t round = tally_raise(&self->rounds);
    for (Seat *seat = self->seats; seat < self->seats + self->size; seat++)
        if (!self->strict || !seat->has_thread)
            do_share_if_unclaimed(seat, round);
    tally_await(&self->shares_done, round * self->size, self->seats);
}

static double read_s(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double crew_cpu_s(const Crew *self)
{
    double total = 0;
    for (const Seat *seat = self->seats; seat < self->seats + self->size; seat++) {
        clockid_t clock = 0;
        if (seat->has_thread && pthread_getcpuclockid(seat->thread, &clock) == 0)
            total += read_s(clock);
    }
    return total;
}

double thread_cpu_s(void)
{
    return read_s(CLOCK_THREAD_CPUTIME_ID);
}
