#include "scenarios/check/remedy.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MLNX_QOS "mlnx_qos -i \"$IF\" "

enum {
    LONGEST_COMWARE_FRAME = 9216
};

Remedy *remedy_new(void)
{
    Remedy *self = g_new(Remedy, 1);
    *self =
        (Remedy){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
                 g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
    return self;
}

void remedy_free(Remedy *self)
{
    g_ptr_array_unref(self->settings);
    g_ptr_array_unref(self->host);
    g_ptr_array_unref(self->comware);
    g_ptr_array_unref(self->comware_port);
    g_free(self->words);
    g_free(self);
}

static void add_missing(GPtrArray *lines, const GPtrArray *more)
{
    for (guint i = 0; i < more->len; i++)
        if (!g_ptr_array_find_with_equal_func(lines, more->pdata[i], g_str_equal, NULL))
            g_ptr_array_add(lines, g_strdup(more->pdata[i]));
}

Remedy *remedy_join(Remedy *self, Remedy *other)
{
    add_missing(self->settings, other->settings);
    add_missing(self->host, other->host);
    add_missing(self->comware, other->comware);
    add_missing(self->comware_port, other->comware_port);
    if (!self->words)
        self->words = g_steal_pointer(&other->words);
    remedy_free(other);
    return self;
}

Remedy *remedy_in_words(const char *format, ...)
{
    Remedy *self = remedy_new();
    va_list arguments;
    va_start(arguments, format);
    self->words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return self;
}

G_GNUC_PRINTF(2, 3) static void add_line(GPtrArray *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(lines, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

Remedy *remedy_setting(const char *assignment)
{
    Remedy *self = remedy_new();
    add_line(self->settings, "%s", assignment);
    return self;
}

static bool override_reaches(const char *pattern, const SurveyedPort *port)
{
    const Topology *topology = port->scenario->topology;
    g_auto(GStrv) halves = g_strsplit(*pattern ? pattern : ":", ":", 2);
    g_autoptr(GPatternSpec) devices = g_pattern_spec_new(halves[0]);
    g_autoptr(GPatternSpec) peers = g_pattern_spec_new(halves[1] ? halves[1] : "*");
    return topology_matches(topology, devices, port->device) &&
           topology_matches(topology, peers,
                            topology->devices[port->device].ports[port->index].peer);
}

static char *section_deciding(const SurveyedPort *port, const char *key)
{
    const Value *overrides = port->scenario->settings.overrides;
    for (uint32_t i = overrides ? overrides->count : 0; i-- > 0;) {
        const Entry *entry = &overrides->entries[i];
        if (value_is_set(entry->value) && value_is_set(value_at(entry->value, key)) &&
            override_reaches(entry->key->text, port))
            return g_strdup_printf("overrides.\"%s\"", entry->key->text);
    }
    return g_strdup(port->nic ? "nic" : "switch");
}

G_GNUC_PRINTF(3, 4)
static Remedy *set_key(const SurveyedPort *port, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *section = section_deciding(port, key);
    Remedy *self = remedy_new();
    add_line(self->settings, "%s.%s=%s", section, key, value);
    return self;
}

static Bytes cells_in(const SurveyedPort *port, Bytes bytes)
{
    Bytes cell = port->scenario->devices[port->device].whole_switch->cell;
    return round_up(bytes, cell) / cell;
}

char *priorities_format(PrioritySet set)
{
    GString *text = g_string_new("[");
    for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++)
        if (priority_is_in(set, priority))
            g_string_append_printf(text, "%s%u", text->len > 1 ? ", " : "", priority);
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

Remedy *remedy_priorities(const SurveyedPort *port, PrioritySet wanted)
{
    g_autofree char *list = priorities_format(wanted);
    Remedy *self = set_key(port, "pfc.priorities", "%s", list);
    if (port->nic) {
        char flags[] = "0,0,0,0,0,0,0,0";
        for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
            flags[2 * priority] = priority_is_in(wanted, (unsigned)priority) ? '1' : '0';
        add_line(self->host, MLNX_QOS "--pfc %s", flags);
        return self;
    }
    if (wanted)
        add_line(self->comware_port, "priority-flow-control enable");
    for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++)
        if (priority_is_in(wanted | port->pfc->priorities, priority))
            add_line(self->comware_port, "%spriority-flow-control no-drop dot1p %u",
                     priority_is_in(wanted, priority) ? "" : "undo ", priority);
    return self;
}

/* For a change whose commands take no value. */
static Remedy *with_commands(Remedy *self, const SurveyedPort *port, const char *host,
                             const char *comware_port)
{
    add_line(port->nic ? self->host : self->comware_port, "%s", port->nic ? host : comware_port);
    return self;
}

Remedy *remedy_trust_dscp(const SurveyedPort *port)
{
    return with_commands(set_key(port, "trust", "dscp"), port, MLNX_QOS "--trust dscp",
                         "qos trust dscp");
}

Remedy *remedy_no_global_pause(const SurveyedPort *port)
{
    return with_commands(set_key(port, "global_pause", "false"), port,
                         "ethtool -A \"$IF\" rx off tx off", "undo flow-control");
}

Remedy *remedy_no_eee(const SurveyedPort *port)
{
    return with_commands(set_key(port, "eee", "off"), port, "ethtool --set-eee \"$IF\" eee off",
                         "undo eee enable");
}

Remedy *remedy_map_dscp(const SurveyedPort *port, unsigned dscp, unsigned priority)
{
    DscpMap map = port->settings->dscp_to_priority;
    map.priority[dscp] = (uint8_t)priority;
    g_autoptr(GString) entries = g_string_new(NULL);
    for (unsigned each = 0; each < DSCP_COUNT; each++)
        if (each == dscp || map.priority[each] != each / 8)
            g_string_append_printf(entries, "%s%u: %u", entries->len ? ", " : "", each,
                                   map.priority[each]);
    Remedy *self = set_key(port, "dscp_to_priority", "{%s}", entries->str);
    if (port->nic)
        add_line(self->host, MLNX_QOS "--dscp2prio set,%u,%u", dscp, priority);
    else
        add_line(self->comware, "qos map-table dscp-dot1p\n import %u export %u\n quit", dscp,
                 priority);
    return self;
}

/* mlnx_qos wants whole weights that add up to 100, and 0 for a strict class. */
static void whole_weights(const EtsShares *ets, int weights[PRIORITY_COUNT])
{
    int left = 100;
    int heaviest = -1;
    for (int each = 0; each < PRIORITY_COUNT; each++) {
        bool strict = priority_is_in(ets->strict, (unsigned)each);
        weights[each] = strict ? 0 : (int)floor(ets->share[each] * 100 + 1e-6);
        left -= weights[each];
        if (!strict && (heaviest < 0 || weights[each] > weights[heaviest]))
            heaviest = each;
    }
    if (heaviest >= 0)
        weights[heaviest] += left;
}

Remedy *remedy_strict(const SurveyedPort *port, unsigned priority)
{
    static const char *const QUEUES[] = {"be", "af1", "af2", "af3", "af4", "ef", "cs6", "cs7"};
    EtsShares ets = port->settings->ets;
    ets.strict |= priority_bit(priority);
    int weights[PRIORITY_COUNT];
    whole_weights(&ets, weights);
    g_autoptr(GString) entries = g_string_new(NULL);
    g_autoptr(GString) algorithms = g_string_new(NULL);
    g_autoptr(GString) shares = g_string_new(NULL);
    for (unsigned each = 0; each < PRIORITY_COUNT; each++) {
        bool strict = priority_is_in(ets.strict, each);
        if (strict)
            g_string_append_printf(entries, ", %u: strict", each);
        else if (weights[each] > 0)
            g_string_append_printf(entries, ", %u: %d%%", each, weights[each]);
        g_string_append(algorithms, strict ? ",strict" : ",ets");
        g_string_append_printf(shares, ",%d", weights[each]);
    }
    Remedy *self = set_key(port, "ets", "{%s}", entries->str + 2);
    if (port->nic)
        add_line(self->host, MLNX_QOS "--prio_tc 0,1,2,3,4,5,6,7 --tsa %s --tcbw %s",
                 algorithms->str + 1, shares->str + 1);
    else
        add_line(self->comware_port, "qos wfq byte-count\n qos wfq %s group sp", QUEUES[priority]);
    return self;
}

Remedy *remedy_mtu(const SurveyedPort *port, Bytes mtu)
{
    Remedy *self = set_key(port, "mtu", "%" PRId64, mtu);
    if (port->nic)
        add_line(self->host, "ip link set dev \"$IF\" mtu %" PRId64, mtu);
    else
        add_line(self->comware_port, "jumboframe enable %d", LONGEST_COMWARE_FRAME);
    return self;
}

Remedy *remedy_longest_pause(const SurveyedPort *port)
{
    return set_key(port, "pfc.quanta", "65535");
}

Remedy *remedy_dynamic_xoff(const SurveyedPort *port)
{
    return set_key(port, "pfc.xoff", "dynamic");
}

/* `auto` suits every cable at once, which one number for the whole section would not. */
Remedy *remedy_headroom(const SurveyedPort *port, Bytes headroom)
{
    Remedy *self = set_key(port, "pfc.headroom", "auto");
    if (port->nic)
        add_line(self->host, MLNX_QOS "--cable_len %.0f",
                 MAX(ceil((double)port->cable.delay / DELAY_PER_METRE), 1));
    for (unsigned priority = 0; priority < PRIORITY_COUNT && !port->nic; priority++)
        if (priority_is_in(port->pfc->priorities, priority))
            add_line(self->comware_port, "priority-flow-control dot1p %u headroom %" PRId64,
                     priority, cells_in(port, headroom));
    return self;
}

Remedy *remedy_credits(const SurveyedPort *port, Bytes credits)
{
    return set_key(port, "credits", "%" PRId64, credits);
}

Remedy *remedy_ecn(const SurveyedPort *port, unsigned priority, Bytes kmin, Bytes kmax)
{
    Remedy *self = remedy_join(set_key(port, "ecn.kmin", "%" PRId64, kmin),
                               set_key(port, "ecn.kmax", "%" PRId64, kmax));
    enum {
        USUAL_PMAX_PERCENT = 20
    };
    const EcnSettings *ecn = &port->in_switch->ecn;
    double percent = ecn->enabled ? ecn->pmax * 100 : USUAL_PMAX_PERCENT;
    if (!ecn->enabled)
        remedy_join(self, set_key(port, "ecn.pmax", "%.0f%%", percent));
    for (int level = 0; level < 3; level++)
        add_line(self->comware_port,
                 "qos wred queue %u drop-level %d low-limit %" PRId64 " high-limit %" PRId64
                 " discard-probability %.0f",
                 priority, level, cells_in(port, kmin), cells_in(port, kmax), percent);
    add_line(self->comware_port, "qos wred queue %u ecn", priority);
    return self;
}

Remedy *remedy_buffer(const SurveyedPort *port, Bytes buffer)
{
    return set_key(port, "buffer", "%" PRId64, buffer);
}

Remedy *remedy_no_dcbx(const SurveyedPort *port)
{
    Remedy *self = set_key(port, "dcbx", "off");
    add_line(self->host, MLNX_QOS "--dcbx os");
    return self;
}

Remedy *remedy_traffic_class(const SurveyedPort *port, unsigned traffic_class)
{
    Remedy *self = set_key(port, "traffic_class", "%u", traffic_class);
    add_line(self->host, "cma_roce_tos -d \"$DEV\" -t %u", traffic_class);
    /* That reaches RDMA-CM alone, which the collective libraries do not use. */
    if (port->scenario->settings.servers.library == LIBRARY_HCCL)
        add_line(self->host, "export HCCL_RDMA_TC=%u", traffic_class & ~3U);
    else
        add_line(self->host, "export NCCL_IB_TC=%u", traffic_class);
    return self;
}

Remedy *remedy_cnp_dscp(const SurveyedPort *port, unsigned dscp)
{
    Remedy *self = set_key(port, "dcqcn.cnp_dscp", "%u", dscp);
    add_line(self->host, "echo %u > \"/sys/class/net/$IF/ecn/roce_np/cnp_dscp\"", dscp);
    return self;
}

Remedy *remedy_pkey(const SurveyedPort *port, unsigned key)
{
    return set_key(port, "pkey", "0x%04x", key);
}

Remedy *remedy_variable(const JobPlan *job, const char *name, unsigned value)
{
    const char *job_name = job->settings->source.name;
    const char *quote = strpbrk(job_name, ".*= ") ? "\"" : "";
    Remedy *self = remedy_new();
    add_line(self->settings, "jobs.%s%s%s.env.%s=%u", quote, job_name, quote, name, value);
    add_line(self->host, "export %s=%u", name, value);
    return self;
}
