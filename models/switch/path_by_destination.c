/* Static routing: each tier chooses by the next digit of the destination's number. */
#include "models/switch/switch.h"

static uint32_t choose_by_destination(Switch *device, NextHops hops, const Packet *packet,
                                      SimTime now)
{
    const PathChoiceSpec *spec = &device->path_spec;
    uint64_t destination =
        (uint64_t)packet->header.route_group * spec->group_size + packet->header.last_port;
    return (uint32_t)(destination / spec->spread_below % hops.count);
}

const PathChoiceOps STATIC_PATH_CHOICE = {.choose = choose_by_destination};
