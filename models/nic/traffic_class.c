#include "models/nic/traffic_class.h"

uint8_t traffic_class_in_force(const NicSettings *nic, const WireOptions *wire, int64_t dscp,
                               bool receives)
{
    if (receives && wire->cts_traffic_class != SETTING_WORD)
        return (uint8_t)wire->cts_traffic_class;
    if (wire->traffic_class != SETTING_WORD)
        return (uint8_t)wire->traffic_class;
    int64_t own =
        nic->traffic_class == SETTING_WORD ? wire->default_traffic_class : nic->traffic_class;
    return (uint8_t)(dscp == SETTING_WORD ? own : dscp << 2 | (own & 3));
}

PacketMarks packet_marks(const NicSettings *nic, uint8_t traffic_class, int64_t service_level)
{
    PacketMarks marks = {.dscp = traffic_class >> 2};
    if (port_is_infiniband(&nic->port)) {
        int64_t level = service_level == SETTING_WORD ? nic->service_level : service_level;
        marks.pcp = marks.priority = nic->lane_of_level[level];
        return marks;
    }
    bool tagged = nic->vlan != SETTING_WORD;
    if (service_level != SETTING_WORD && nic_follows_service_level(nic))
        marks.priority = (uint8_t)(service_level % PRIORITY_COUNT);
    else if (tagged || nic->port.trust == TRUST_DSCP)
        marks.priority = nic->port.dscp_to_priority.priority[marks.dscp];
    marks.pcp = tagged ? marks.priority : 0;
    return marks;
}
