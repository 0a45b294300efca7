#include "scenarios/check/class_rules.h"

#include <inttypes.h>

enum {
    USUAL_DSCP = 26,
    ECT0 = 2,
    NO_DSCP = -1,
};

static const SurveyedPort *sender_of(const Hop *hop)
{
    return survey_first(hop->survey, hop->survey->kinds->pdata[hop->class->sender_kind]);
}

G_GNUC_PRINTF(5, 6)
static void report_hop(const Hop *hop, const char *kind, Severity severity, Remedy *remedy,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    advice_add_job(report_add(hop->report, kind, severity, hop->ports, remedy, "%s", cause),
                   hop->class->job);
}

static bool is_clear_to_send(const PacketClass *class)
{
    return class->role == ROLE_REPLY && job_plan_wire(class->job) &&
           class->job->wire.cts_traffic_class != SETTING_WORD;
}

static char *describe(const PacketClass *class)
{
    if (class->role == ROLE_CNP)
        return g_strdup_printf("CNPs with DSCP %u", class->marks.dscp);
    return g_strdup_printf("%s with DSCP %u",
                           is_clear_to_send(class) ? "ACKs and clear-to-send messages" : "packets",
                           class->marks.dscp);
}

/* TCP lives with loss, and so does RDMA on a fabric that is lossy all over. */
static bool needs_lossless(const Hop *hop)
{
    return hop->survey->has_lossless && !hop->class->is_tcp;
}

static bool is_paused(const SurveyedPort *port, unsigned priority)
{
    return !port->settings->global_pause && priority_is_in(port->pfc->priorities, priority);
}

static bool suits_cnps(const SurveyedPort *port, unsigned priority)
{
    return !is_paused(port, priority) && priority_is_in(port->settings->ets.strict, priority);
}

static Remedy *remedy_for_cnps(const Hop *hop, const SurveyedPort *port, unsigned priority,
                               bool sends)
{
    unsigned dscp = hop->class->marks.dscp;
    const uint8_t *map = port->settings->dscp_to_priority.priority;
    if (port->settings->trust == TRUST_PCP && sender_of(hop)->nic->vlan == SETTING_WORD)
        return remedy_trust_dscp(port);
    if (sends && suits_cnps(port, map[USUAL_CNP_DSCP]))
        return remedy_cnp_dscp(port, USUAL_CNP_DSCP);
    unsigned unpaused = port->settings->ets.strict & ~(unsigned)port->pfc->priorities;
    if (unpaused && (sends || port->settings->trust == TRUST_DSCP))
        return remedy_map_dscp(port, dscp, g_bit_storage(unpaused) - 1);
    if (is_paused(port, priority))
        return remedy_priorities(port, (PrioritySet)(port->pfc->priorities & ~(1U << priority)));
    return remedy_strict(port, priority);
}

static bool judge_cnps(const Hop *hop, unsigned priority, bool sends)
{
    const SurveyedPort *port = survey_first(hop->survey, hop->ports);
    /* PFC on everything is a finding of its own. */
    if (suits_cnps(port, priority) || port->pfc->priorities == ALL_PRIORITIES)
        return true;
    g_autofree char *what = describe(hop->class);
    report_hop(hop, "cnp-class", SEVERITY_WARNING, remedy_for_cnps(hop, port, priority, sends),
               "%s get priority %u, %s", what, priority,
               is_paused(port, priority)
                   ? "which PFC pauses, so they stop just when senders should slow down"
                   : "which is not strict, so they can wait behind data");
    return false;
}

static int lossless_dscp(const SurveyedPort *port)
{
    const uint8_t *map = port->settings->dscp_to_priority.priority;
    if (is_paused(port, map[USUAL_DSCP]))
        return USUAL_DSCP;
    for (int dscp = 0; dscp < DSCP_COUNT; dscp++)
        if (is_paused(port, map[dscp]))
            return dscp;
    return NO_DSCP;
}

/* Changes whichever setting has the last word on the class. */
static Remedy *remedy_for_marks(const PacketClass *class, const SurveyedPort *port, unsigned dscp)
{
    bool hccl = port->scenario->settings.servers.library == LIBRARY_HCCL;
    const WireOptions *wire = job_plan_wire(class->job);
    if (wire && wire->service_level != SETTING_WORD && nic_follows_service_level(port->nic))
        return remedy_variable(class->job, hccl ? "HCCL_RDMA_SL" : "NCCL_IB_SL",
                               port->settings->dscp_to_priority.priority[dscp]);
    if (is_clear_to_send(class))
        return remedy_variable(class->job, "NCCL_IB_FIFO_TC", dscp << 2 | ECT0);
    if (wire && wire->traffic_class != SETTING_WORD)
        return hccl ? remedy_variable(class->job, "HCCL_RDMA_TC", dscp << 2)
                    : remedy_variable(class->job, "NCCL_IB_TC", dscp << 2 | ECT0);
    if (class->flow_dscp != SETTING_WORD)
        return remedy_in_words("give the flows dscp: %u", dscp);
    return remedy_traffic_class(port, dscp << 2 | ECT0);
}

static Remedy *remedy_for_lossy_sender(const Hop *hop, const SurveyedPort *port)
{
    PacketMarks marks = hop->class->marks;
    const SurveyedPort *peer = &hop->survey->ports[port->peer];
    unsigned next = marks_priority_at(marks, peer->settings);
    int dscp = lossless_dscp(port);
    if (port->settings->trust == TRUST_PCP && port->nic->vlan == SETTING_WORD)
        return remedy_trust_dscp(port);
    if (next != marks.priority && is_paused(peer, next))
        return remedy_map_dscp(port, marks.dscp, next);
    if (dscp == NO_DSCP)
        dscp = lossless_dscp(peer);
    if (is_paused(peer, marks.priority) || dscp == NO_DSCP)
        return remedy_priorities(
            port, (PrioritySet)((port->pfc->priorities & peer->pfc->priorities) | 1U << next));
    return remedy_for_marks(hop->class, port, (unsigned)dscp);
}

/* A NIC that differs from both its switch and the other NICs is the one to change. */
static bool judge_odd_sender(const Hop *hop, const SurveyedPort *port)
{
    PacketMarks marks = hop->class->marks;
    unsigned usual = marks_priority_at(marks, &port->scenario->settings.nic.port);
    if (usual == marks.priority || port->settings->trust != TRUST_DSCP ||
        usual != marks_priority_at(marks, hop->survey->ports[port->peer].settings))
        return true;
    g_autofree char *what = describe(hop->class);
    report_hop(hop, "priority-mismatch", needs_lossless(hop) ? SEVERITY_ERROR : SEVERITY_WARNING,
               remedy_map_dscp(port, marks.dscp, usual),
               "%s leave in priority %u, but the switch and the other NICs give them %u", what,
               marks.priority, usual);
    return false;
}

bool judge_sender(const Hop *hop)
{
    const SurveyedPort *port = survey_first(hop->survey, hop->ports);
    const PacketClass *class = hop->class;
    unsigned priority = class->marks.priority;
    if (class->is_kernel && port->scenario->settings.fabric.type != FABRIC_TCP)
        return false;
    bool lossy = needs_lossless(hop) && !priority_is_in(surveyed_lossless(port), priority);
    const SwitchSettings *peer = hop->survey->ports[port->peer].in_switch;
    /* These two are findings of their own. */
    if (peer && peer->port.global_pause != port->settings->global_pause)
        return false;
    if (port->nic->before_dcbx && port->nic->before_dcbx->pfc.priorities &&
        (!peer || peer->dcbx != SWITCH_DCBX_ADVERTISE))
        return false;
    if (class->role == ROLE_CNP)
        return judge_cnps(hop, priority, true);
    if (!lossy)
        return judge_odd_sender(hop, port);
    g_autofree char *what = describe(class);
    bool untagged = port->settings->trust == TRUST_PCP && port->nic->vlan == SETTING_WORD;
    /* A class chosen for these packets alone may be lossy on purpose. */
    bool chosen = (class->flow_dscp != SETTING_WORD || is_clear_to_send(class)) &&
                  !(peer && priority_is_in(peer->pfc.common.priorities,
                                           marks_priority_at(class->marks, &peer->port)));
    report_hop(hop, "lossy-hop", chosen ? SEVERITY_INFO : SEVERITY_ERROR,
               remedy_for_lossy_sender(hop, port),
               "%s%s leave in priority %u, which has no PFC here, so congestion drops them",
               untagged ? "the NIC trusts PCP but has no VLAN tag, so " : "", what, priority);
    return false;
}

void judge_ingress(const Hop *hop)
{
    const SurveyedPort *port = survey_first(hop->survey, hop->ports);
    PacketMarks marks = hop->class->marks;
    unsigned priority = marks_priority_at(marks, port->settings);
    if (port->nic && port->nic->before_dcbx)
        return; /* it follows its switch, or has a finding of its own */
    if (hop->class->role == ROLE_CNP) {
        judge_cnps(hop, priority, false);
        return;
    }
    bool lossy = needs_lossless(hop) && !priority_is_in(surveyed_lossless(port), priority);
    if (priority == marks.priority && !lossy)
        return;
    g_autofree char *what = describe(hop->class);
    if (priority == marks.priority) {
        PrioritySet common = port->pfc->priorities & sender_of(hop)->pfc->priorities;
        report_hop(hop, "lossy-hop", SEVERITY_ERROR,
                   remedy_priorities(port, (PrioritySet)(common | 1U << priority)),
                   "%s come in at priority %u, which has no PFC here, so congestion drops them",
                   what, priority);
        return;
    }
    bool by_pcp = port->settings->trust == TRUST_PCP;
    bool drops = needs_lossless(hop) && !port->settings->global_pause;
    const char *effect = lossy ? ", which has no PFC, so congestion drops them"
                               : ", so the port pauses the wrong priority and drops them";
    report_hop(
        hop, lossy ? "lossy-hop" : "priority-mismatch", drops ? SEVERITY_ERROR : SEVERITY_WARNING,
        by_pcp ? remedy_trust_dscp(port) : remedy_map_dscp(port, marks.dscp, marks.priority),
        "%s were sent in priority %u, but %s priority %u%s", what, marks.priority,
        by_pcp ? "have no VLAN tag, and trusting PCP gives them" : "the DSCP map here gives them",
        priority, drops ? effect : "");
}

void judge_length(const Hop *hop)
{
    const SurveyedPort *port = survey_first(hop->survey, hop->ports);
    if (!port->nic && hop->class->packet_bytes > port->settings->mtu)
        report_hop(hop, "mtu-mismatch", SEVERITY_ERROR,
                   remedy_mtu(port, sender_of(hop)->settings->mtu),
                   "the MTU is %" PRId64 ", so packets of %" PRId64 " bytes are dropped",
                   port->settings->mtu, hop->class->packet_bytes);
}
