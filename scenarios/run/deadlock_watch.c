#include "scenarios/run/deadlock_watch.h"

#include <inttypes.h>

#include "models/faults/deadlock.h"
#include "models/nic/nic.h"

enum {
    MOST_FINDINGS = 8,
    MOST_PORTS_NAMED = 12,
    MOST_FLOWS_NAMED = 4,
};

/* How a transfer is caught. */
enum {
    BY_ACKNOWLEDGEMENTS = 1,
    BY_DATA = 2,
};

typedef struct {
    GArray *first_cycle; /* LaneId */
    GArray *since;       /* SimTime, for each of those */
    SimTime first_closed_at;
    GHashTable *ever_caught; /* of Transfers */
    int64_t recurrences;
    SimTime broken_by; /* the look that first found it gone; 0 if none has */
    const char *breaker;
    /* The rest are of its latest occurrence. */
    GArray *cycle;
    SimTime closed_at;
    int64_t drops[DROP_CAUSE_COUNT]; /* on the cycle, when it was found */
    bool stands;
    bool curable;
    GHashTable *caught; /* a Transfer to how */
} Deadlock;

struct DeadlockWatch {
    Lookout *lookout;
    GPtrArray *deadlocks;
    GArray *waiting;    /* LaneId */
    uint64_t signature; /* of those lanes at the last look */
    unsigned repeats;   /* of that signature */
    SimTime now;
};

DeadlockWatch *deadlock_watch_new(Lookout *lookout)
{
    Arena *arena = lookout->fabric->arena;
    DeadlockWatch *self = arena_array(arena, DeadlockWatch, 1);
    *self =
        (DeadlockWatch){lookout, lookout_new_list(lookout), arena_new_array(arena, sizeof(LaneId))};
    return self;
}

static LaneId lane_at(const GArray *lanes, guint index)
{
    return g_array_index(lanes, LaneId, index);
}

static SimTime since_of(LaneId lane)
{
    return lane_blocked_since(lane.port, lane.priority);
}

/* Returns a number that changes with the lanes and with what waits in them. */
static uint64_t list_waiting(DeadlockWatch *self)
{
    const Lookout *lookout = self->lookout;
    uint64_t signature = 0;
    g_array_set_size(self->waiting, 0);
    for (const PauseLog *log = lookout->logs; log < lookout->logs + lookout->port_count; log++) {
        const Port *port = log->port;
        for (unsigned left = port->backlog & port_held_lanes(port); left; left &= left - 1) {
            LaneId lane = {port, (unsigned)__builtin_ctz(left)};
            if (self->now - since_of(lane) < LONG_PAUSE)
                continue;
            g_array_append_val(self->waiting, lane);
            signature = random_mix(signature + (uint64_t)since_of(lane));
            signature += lane_census_is_switch(lookout->census, port)
                             ? (uint64_t)port->lanes[lane.priority].queued_bytes
                             : lane_census_of(lookout->census, lane)->users->len;
        }
    }
    return signature;
}

static const SwitchSettings *settings_of(LaneId lane)
{
    return ((const SwitchPort *)lane.port)->settings;
}

static int64_t drops_on(const GArray *cycle, DropCause cause)
{
    int64_t drops = 0;
    for (guint i = 0; i < cycle->len; i++)
        drops += lane_at(cycle, i).port->incidents.drops[cause];
    return drops;
}

static const char *breaker_of(const Deadlock *deadlock)
{
    const GArray *cycle = deadlock->cycle;
    if (drops_on(cycle, DROP_HOQ_LIFETIME) > deadlock->drops[DROP_HOQ_LIFETIME])
        return "The head-of-queue lifetime";
    if (drops_on(cycle, DROP_LINK_DOWN) > deadlock->drops[DROP_LINK_DOWN])
        return "A link going down";
    for (guint i = 0; i < cycle->len; i++)
        if (settings_of(lane_at(cycle, i))->pfc.watchdog.enabled)
            return "The PFC watchdog";
    return "A fault or a cure elsewhere in the fabric";
}

/* `knot_of` maps every stuck lane to its Knot. */
static void notice_break(Deadlock *deadlock, GHashTable *knot_of, SimTime now)
{
    for (guint i = 0; deadlock->stands && i < deadlock->cycle->len; i++) {
        LaneId lane = lane_at(deadlock->cycle, i);
        deadlock->stands =
            g_hash_table_contains(knot_of, lane_key(lane)) && since_of(lane) <= deadlock->closed_at;
    }
    if (deadlock->stands || deadlock->broken_by)
        return;
    deadlock->broken_by = now;
    deadlock->breaker = breaker_of(deadlock);
}

static void close_cycle(Deadlock *deadlock, const GArray *cycle)
{
    g_array_append_vals(g_array_set_size(deadlock->cycle, 0), cycle->data, cycle->len);
    for (guint i = 0; i < cycle->len; i++)
        deadlock->closed_at = MAX(deadlock->closed_at, since_of(lane_at(cycle, i)));
    for (DropCause cause = 0; cause < DROP_CAUSE_COUNT; cause++)
        deadlock->drops[cause] = drops_on(cycle, cause);
    deadlock->stands = true;
    g_hash_table_remove_all(deadlock->caught);
}

static Deadlock *add_deadlock(DeadlockWatch *self, const GArray *cycle)
{
    Arena *arena = self->lookout->fabric->arena;
    Deadlock *deadlock = arena_array(arena, Deadlock, 1);
    *deadlock = (Deadlock){.first_cycle = arena_new_array(arena, sizeof(LaneId)),
                           .since = arena_new_array(arena, sizeof(SimTime)),
                           .ever_caught = lookout_new_table(self->lookout),
                           .cycle = arena_new_array(arena, sizeof(LaneId)),
                           .caught = lookout_new_table(self->lookout)};
    close_cycle(deadlock, cycle);
    deadlock->first_closed_at = deadlock->closed_at;
    g_array_append_vals(deadlock->first_cycle, cycle->data, cycle->len);
    for (guint i = 0; i < cycle->len; i++) {
        SimTime since = since_of(lane_at(cycle, i));
        g_array_append_val(deadlock->since, since);
    }
    g_ptr_array_add(self->deadlocks, deadlock);
    return deadlock;
}

static bool lies_in(const GArray *cycle, const Knot *knot, GHashTable *knot_of)
{
    for (guint i = 0; i < cycle->len; i++)
        if (g_hash_table_lookup(knot_of, lane_key(lane_at(cycle, i))) == knot)
            return true;
    return false;
}

static Deadlock *identify(DeadlockWatch *self, const Knot *knot, GHashTable *knot_of)
{
    Deadlock *earlier = NULL;
    for (guint i = 0; i < self->deadlocks->len; i++) {
        Deadlock *known = self->deadlocks->pdata[i];
        if (known->stands && lies_in(known->cycle, knot, knot_of))
            return known;
        if (!earlier && !known->stands && lies_in(known->first_cycle, knot, knot_of))
            earlier = known;
    }
    if (!earlier)
        return add_deadlock(self, knot->cycle);
    earlier->recurrences++;
    close_cycle(earlier, knot->cycle);
    return earlier;
}

static bool has_cure(LaneId lane)
{
    const SwitchSettings *settings = settings_of(lane);
    return lane.port->credits ? settings->hoq_lifetime != SETTING_WORD
                              : settings->pfc.watchdog.enabled;
}

static void catch_users(DeadlockWatch *self, Deadlock *deadlock, const Knot *knot)
{
    for (guint i = 0; i < knot->lanes->len; i++) {
        LaneId lane = lane_at(knot->lanes, i);
        if (lane_census_is_switch(self->lookout->census, lane.port) && has_cure(lane))
            deadlock->curable = true;
        const GArray *users = lane_census_of(self->lookout->census, lane)->users;
        for (guint u = 0; u < users->len; u++) {
            LaneUser user = g_array_index(users, LaneUser, u);
            void *transfer = (void *)lookout_transfer_of(self->lookout, user.end);
            if (!transfer)
                continue;
            guint how = GPOINTER_TO_UINT(g_hash_table_lookup(deadlock->caught, transfer));
            how |= user.with_data ? BY_DATA : BY_ACKNOWLEDGEMENTS;
            g_hash_table_insert(deadlock->caught, transfer, GUINT_TO_POINTER(how));
            g_hash_table_add(deadlock->ever_caught, transfer);
        }
    }
}

void deadlock_watch_look(DeadlockWatch *self, SimTime now)
{
    self->now = now;
    uint64_t signature = list_waiting(self);
    self->repeats = signature == self->signature ? self->repeats + 1 : 0;
    self->signature = signature;
    /* A second search sees what was still in flight at the first. After that only a fault's end
     * can change the answer, so searches grow ever rarer. */
    if (self->repeats & (self->repeats - 1) || (!self->waiting->len && !self->deadlocks->len))
        return;
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(GHashTable) knot_of = g_hash_table_new(NULL, NULL);
    GArray *knots = deadlock_find_knots(scratch, self->lookout->census, self->waiting, now);
    for (guint k = 0; k < knots->len; k++) {
        Knot *knot = &g_array_index(knots, Knot, k);
        for (guint i = 0; i < knot->lanes->len; i++)
            g_hash_table_insert(knot_of, lane_key(lane_at(knot->lanes, i)), knot);
    }
    for (guint i = 0; i < self->deadlocks->len; i++)
        notice_break(self->deadlocks->pdata[i], knot_of, now);
    for (guint k = 0; k < knots->len; k++) {
        const Knot *knot = &g_array_index(knots, Knot, k);
        catch_users(self, identify(self, knot, knot_of), knot);
    }
}

/* A link that goes down empties its queues, and so may break a cycle. */
static bool link_fault_lies_ahead(const DeadlockWatch *self)
{
    const SettingList *list = &self->lookout->fabric->scenario->settings.faults;
    const FaultSettings *faults = list->items;
    for (const FaultSettings *fault = faults; fault < faults + list->count; fault++) {
        const char *kind = FAULT_KIND_NAMES[fault->kind];
        bool lasts = fault->duration == SETTING_WORD || fault->at + fault->duration >= self->now;
        if (g_str_equal(kind, "link-down") ? fault->at >= self->now
                                           : g_str_equal(kind, "link-flap") && lasts)
            return true;
    }
    return false;
}

/* Counts the job's transfers that standing deadlocks have caught in one of the `ways`. */
static guint count_caught(const DeadlockWatch *self, uint32_t job, guint ways, bool for_good,
                          bool unfinished_only)
{
    const Job *owner = self->lookout->jobs[job];
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < self->deadlocks->len; i++) {
        const Deadlock *deadlock = self->deadlocks->pdata[i];
        if (!deadlock->stands || (for_good && deadlock->curable))
            continue;
        GHashTableIter entries;
        void *key = NULL;
        void *how = NULL;
        for (g_hash_table_iter_init(&entries, deadlock->caught);
             g_hash_table_iter_next(&entries, &key, &how);) {
            const Transfer *transfer = key;
            if (transfer->job == job && GPOINTER_TO_UINT(how) & ways &&
                (!unfinished_only || owner->parts[transfer->index].ended_at == TIME_NEVER))
                g_hash_table_add(found, key);
        }
    }
    return g_hash_table_size(found);
}

static bool stops_every_job(const DeadlockWatch *self, guint ways, bool for_good)
{
    const Lookout *lookout = self->lookout;
    bool has_foreground = false;
    for (size_t i = 0; i < lookout->job_count; i++)
        has_foreground = has_foreground || !job_is_background(lookout->jobs[i]);
    for (uint32_t i = 0; i < lookout->job_count; i++) {
        const Job *job = lookout->jobs[i];
        if ((has_foreground && job_is_background(job)) || job_ended_at(job) != TIME_NEVER)
            continue;
        if (count_caught(self, i, ways, for_good, !job->fails_as_one) <
            (job->fails_as_one ? 1 : job->running_parts))
            return false;
    }
    return true;
}

Grip deadlock_watch_grip(const DeadlockWatch *self)
{
    bool stands = false;
    for (guint i = 0; i < self->deadlocks->len; i++)
        stands = stands || ((const Deadlock *)self->deadlocks->pdata[i])->stands;
    if (!stands)
        return GRIP_NONE;
    if (!stops_every_job(self, BY_DATA | BY_ACKNOWLEDGEMENTS, false))
        return GRIP_SOME;
    Routing routing = self->lookout->fabric->scenario->settings.fabric.routing;
    bool one_path = !routing_reorders(routing);
    return one_path && !link_fault_lies_ahead(self) && stops_every_job(self, BY_DATA, true)
               ? GRIP_FINAL
               : GRIP_ALL;
}

bool deadlock_watch_holds(const DeadlockWatch *self, uint32_t job, bool for_good)
{
    return self->deadlocks->len > 0 &&
           count_caught(self, job, BY_DATA | BY_ACKNOWLEDGEMENTS, for_good, false) > 0;
}

static void describe_cycle(const Lookout *lookout, const GArray *cycle, GString *text)
{
    LaneId first = lane_at(cycle, 0);
    const char *unit = first.port->credits ? "virtual lane" : "priority";
    guint named = MIN(cycle->len, MOST_PORTS_NAMED);
    g_string_append(text, "the queues on ");
    for (guint i = 0; i < named; i++)
        g_string_append_printf(text, "%s -> ",
                               lookout_device_name(lookout, lane_at(cycle, i).port));
    g_string_append_printf(
        text, "%s%s are all %s, and each waits for the next: ", named < cycle->len ? "... -> " : "",
        lookout_device_name(lookout, first.port), first.port->credits ? "out of credit" : "paused");
    for (guint i = 0; i < named; i++) {
        lookout_append_port(lookout, lane_at(cycle, i).port, text);
        g_string_append_printf(text, " %s %u%s", unit, lane_at(cycle, i).priority,
                               i + 1 < cycle->len ? ", " : "");
    }
    if (named < cycle->len)
        g_string_append_printf(text, "and %u more", cycle->len - named);
}

static int in_job_order(const void *a, const void *b)
{
    return ((const Transfer *)a > (const Transfer *)b) -
           ((const Transfer *)a < (const Transfer *)b);
}

static void describe_catch(const Lookout *lookout, GList *caught, GString *text)
{
    guint count = g_list_length(caught);
    g_string_append_printf(text, ". It caught %u flow%s", count, count == 1 ? "" : "s");
    guint jobs = 0;
    for (const GList *item = caught; item; item = item->next) {
        uint32_t job = ((const Transfer *)item->data)->job;
        if (item->prev && ((const Transfer *)item->prev->data)->job == job)
            continue;
        if (++jobs <= MOST_FLOWS_NAMED)
            g_string_append_printf(text, "%s'%s'", jobs == 1 ? " of " : ", ",
                                   lookout_job_name(lookout, job));
    }
    if (jobs > MOST_FLOWS_NAMED)
        g_string_append_printf(text, " and %u more jobs", jobs - MOST_FLOWS_NAMED);
    guint named = 0;
    for (const GList *item = caught; item && named < MOST_FLOWS_NAMED; item = item->next, named++) {
        const Transfer *transfer = item->data;
        g_string_append_printf(text, "%s%s to %s", named ? ", " : ": ",
                               lookout_nic_name(lookout, transfer->from),
                               lookout_nic_name(lookout, transfer->to));
    }
    if (named < count)
        g_string_append_printf(text, " and %u more", count - named);
}

static void add_finding(const Lookout *lookout, const Deadlock *deadlock, GList *caught,
                        RunResult *result)
{
    g_autoptr(GString) text = g_string_new(NULL);
    describe_cycle(lookout, deadlock->first_cycle, text);
    describe_catch(lookout, caught, text);
    if (deadlock->broken_by)
        g_string_append_printf(text, ". %s broke it by %.0f us", deadlock->breaker,
                               time_in_us(deadlock->broken_by));
    if (deadlock->recurrences)
        g_string_append_printf(text, ", and it formed again %" PRId64 " time%s",
                               deadlock->recurrences, deadlock->recurrences == 1 ? "" : "s");
    Finding *finding = findings_add(result->findings, "deadlock", SEVERITY_ERROR,
                                    "%s. Change the routes so that they form no cycle", text->str);
    finding->at_us = time_in_us(deadlock->first_closed_at);
    for (guint i = 0; i < deadlock->first_cycle->len; i++)
        finding_add_device(finding,
                           lookout_device_name(lookout, lane_at(deadlock->first_cycle, i).port));
}

static void add_rows(const Lookout *lookout, const Deadlock *deadlock, guint incident,
                     GList *caught, RunResult *result)
{
    const GArray *cycle = deadlock->first_cycle;
    double until_us = deadlock->broken_by ? time_in_us(deadlock->broken_by) : (double)NAN;
    for (guint i = 0; i < cycle->len; i++) {
        HeldPort row = {lookout_port_name(lookout, lane_at(cycle, i).port, result),
                        .priority = lane_at(cycle, i).priority,
                        .kind = "deadlock",
                        .incident = incident,
                        .position = i,
                        .waits_for = (i + 1) % cycle->len,
                        .from_us = time_in_us(g_array_index(deadlock->since, SimTime, i)),
                        .until_us = until_us,
                        .held_us = NAN};
        g_array_append_val(result->details[DETAIL_HELD_PORTS], row);
    }
    for (const GList *item = caught; item; item = item->next)
        lookout_add_victim(lookout, item->data,
                           (VictimRecord){"deadlock", incident, .held_us = NAN}, result);
}

void deadlock_watch_report(const DeadlockWatch *self, RunResult *result)
{
    for (guint i = 0; i < self->deadlocks->len; i++) {
        const Deadlock *deadlock = self->deadlocks->pdata[i];
        g_autoptr(GList) caught =
            g_list_sort(g_hash_table_get_keys(deadlock->ever_caught), in_job_order);
        if (i < MOST_FINDINGS)
            add_finding(self->lookout, deadlock, caught, result);
        add_rows(self->lookout, deadlock, i, caught, result);
    }
    if (self->deadlocks->len > MOST_FINDINGS)
        findings_add(result->findings, "deadlock", SEVERITY_ERROR,
                     "%u more cycles deadlocked; the database's view held_ports lists them",
                     self->deadlocks->len - MOST_FINDINGS);
}
