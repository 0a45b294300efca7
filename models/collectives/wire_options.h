/* What a library asks of its queue pairs. SETTING_WORD leaves a value to the NIC's settings. */
#pragma once

#include "sim/base/setting.h"
#include "sim/base/units.h"

typedef struct {
    int64_t default_traffic_class; /* where the NIC's is `application` */
    int64_t traffic_class;
    int64_t cts_traffic_class;
    int64_t service_level;
    int64_t timeout;
    int64_t retry_count;
    int64_t queue_pairs; /* per connection */
    bool splits;         /* each message over them all, rather than sending it whole on the next */
    Bytes least_share;   /* of a message, below which fewer of them get any */
    bool sockets;        /* the kernel's TCP in place of RDMA */
} WireOptions;

static inline WireOptions wire_options_default(void)
{
    return (WireOptions){0, SETTING_WORD, SETTING_WORD, SETTING_WORD, SETTING_WORD, SETTING_WORD,
                         1};
}
