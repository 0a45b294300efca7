#include "scenarios/run/diagnosis.h"

#include <inttypes.h>

#include "scenarios/load/decode.h"

/* Loss on a cable is left out: the scenario asked for it. */
static const struct {
    DropCause cause;
    const char *kind;
    const char *reason;
} DROP_FINDINGS[] = {
    {DROP_HEADROOM, "headroom",
     "a lossless priority overran its headroom. Raise pfc.headroom (and on a NIC its buffer), and "
     "check that the other end has PFC on for that priority"},
    {DROP_BUFFER, "lossy-hop",
     "a priority without PFC ran out of buffer. Add it to pfc.priorities, or check that "
     "traffic_class, trust and dscp_to_priority put the traffic in a lossless one"},
    {DROP_MTU, "mtu-mismatch",
     "they were longer than the port's mtu. Raise it, or lower fabric.path_mtu"},
    {DROP_TTL, "routing-loop", "their TTL ran out. Check topology.routes for a loop"},
    {DROP_HOQ_LIFETIME, "hoq-lifetime",
     "they headed a queue for longer than switch.hoq_lifetime. Look for a receiver that has "
     "stopped, a starved lane, or routes that form a credit loop"},
    {DROP_PARTITION, "pkey-mismatch",
     "the sender's P_Key did not match. Give both NICs a pkey of the same partition, and at least "
     "one of them full membership (0x8000)"},
};

static void explain_drops(const Fabric *fabric, size_t row, GPtrArray *findings)
{
    DropCause cause = DROP_FINDINGS[row].cause;
    PortCursor worst = {0};
    int64_t total = 0;
    for (PortCursor at = {0}; fabric_next_port(fabric, &at);) {
        total += at.port->incidents.drops[cause];
        if (!worst.port || at.port->incidents.drops[cause] > worst.port->incidents.drops[cause])
            worst = at;
    }
    if (total == 0)
        return;
    const Topology *topology = fabric->scenario->topology;
    const Device *device = &topology->devices[worst.device];
    const char *peer = topology_name(topology, device->ports[worst.index].peer);
    Finding *finding = findings_add(
        findings, DROP_FINDINGS[row].kind, SEVERITY_WARNING,
        "%" PRId64 " packets were dropped, %" PRId64 " of them at port %s:%s, because %s", total,
        worst.port->incidents.drops[cause], device->name, peer, DROP_FINDINGS[row].reason);
    finding_add_device(finding, device->name);
    finding_add_device(finding, peer);
}

static void explain_failures(const Fabric *fabric, GPtrArray *findings)
{
    const Topology *topology = fabric->scenario->topology;
    const Nic *first = NULL;
    int64_t total = 0;
    for (const Nic *nic = fabric->nics; nic < fabric->nics + topology->nic_count; nic++) {
        total += nic->counters.req_transport_retries_exceeded;
        if (nic->first_failed && (!first || queue_pair_failed_at(nic->first_failed) <
                                                queue_pair_failed_at(first->first_failed)))
            first = nic;
    }
    if (!first)
        return;
    const char *from = topology_name(topology, (DeviceId)(first - fabric->nics));
    const char *to = topology_name(
        topology, (DeviceId)(queue_pair_remote_nic(first->first_failed) - fabric->nics));
    Finding *finding =
        findings_add(findings, "retry-exceeded", SEVERITY_ERROR,
                     "%s got no acknowledgement from %s in %" PRId64
                     " tries, and failed with %s. Queue pairs that failed in all: %" PRId64,
                     from, to, queue_pair_retry_count(first->first_failed) + 1,
                     queue_pair_is_tcp(first->first_failed) ? "a TCP timeout (ETIMEDOUT)"
                                                            : "status 12 (IBV_WC_RETRY_EXC_ERR)",
                     total);
    finding->at_us = time_in_us(queue_pair_failed_at(first->first_failed));
    finding_add_device(finding, from);
    finding_add_device(finding, to);
}

static void report_unused_faults(const Scenario *scenario, SimTime ended_at, GPtrArray *findings)
{
    const FaultSettings *faults = scenario->settings.faults.items;
    for (size_t i = 0; i < scenario->settings.faults.count; i++)
        if (faults[i].at > ended_at)
            report_ignored(
                findings, &faults[i].source.value->origin,
                "the %s fault never fired, since the run ended at %.1f us; set 'at' earlier",
                FAULT_KIND_NAMES[faults[i].kind], time_in_us(ended_at));
}

void diagnose(const Fabric *fabric, SimTime ended_at, GPtrArray *findings)
{
    explain_failures(fabric, findings);
    for (size_t row = 0; row < G_N_ELEMENTS(DROP_FINDINGS); row++)
        explain_drops(fabric, row, findings);
    report_unused_faults(fabric->scenario, ended_at, findings);
}
