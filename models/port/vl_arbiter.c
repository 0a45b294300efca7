#include "models/port/vl_arbiter.h"

enum {
    HIGH_LIMIT_UNIT_BYTES = 4096,
    NO_HIGH_LIMIT = 255,
};

static VlTable table_of(const SettingList *list)
{
    VlTable table = {.entries = list->items, .count = list->count, .turn = list->count - 1};
    for (size_t i = 0; i < table.count; i++)
        if (table.entries[i].weight > 0)
            table.lanes |= priority_bit((unsigned)table.entries[i].vl);
    return table;
}

void vl_arbiter_init(VlArbiter *self, const VlArbitration *settings)
{
    bool limited = settings->high_limit != NO_HIGH_LIMIT;
    *self = (VlArbiter){.high = table_of(&settings->high),
                        .low = table_of(&settings->low),
                        .high_limit =
                            limited ? settings->high_limit * HIGH_LIMIT_UNIT_BYTES : INT64_MAX};
}

/* An entry finishes the packet that it starts, and owes nothing for the excess. */
static unsigned next_lane(VlTable *table, PrioritySet ready)
{
    while (table->left <= 0 || !(ready >> table->entries[table->turn].vl & 1)) {
        table->turn = (table->turn + 1) % table->count;
        table->left = table->entries[table->turn].weight * CREDIT_BLOCK_BYTES;
    }
    return (unsigned)table->entries[table->turn].vl;
}

unsigned vl_arbiter_choose(VlArbiter *self, PrioritySet ready)
{
    bool low_is_ready = ready & self->low.lanes;
    self->chose_high =
        ready & self->high.lanes && !(low_is_ready && self->high_sent > self->high_limit);
    if (self->chose_high)
        return next_lane(&self->high, ready);
    return low_is_ready ? next_lane(&self->low, ready) : (unsigned)__builtin_ctz(ready);
}

void vl_arbiter_charge(VlArbiter *self, Bytes frame_bytes)
{
    (self->chose_high ? &self->high : &self->low)->left -= frame_bytes;
    self->high_sent = self->chose_high ? self->high_sent + frame_bytes : 0;
}
