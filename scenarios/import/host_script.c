/* A script that sets up a host's NICs. It is read, never run. */
#include "scenarios/import/host_script.h"

#include <string.h>

enum {
    AUTOMATIC_GUARD = 65535,
    AUTOMATIC_GUARD_MS = 100
};

static bool recognise(const char *text)
{
    return text_has_line(
        text, "\\A#!.{0,40}sh\\b|\\b(NCCL_IB_TC|HCCL_RDMA_TC)=|> ?\"?/sys/|tee \"?/sys/|"
              "(^|[ \t/;])((mlnx_qos|cma_roce_tos|mlxconfig|mstconfig|lldptool|ethtool|sysctl|"
              "ib_write_bw)[ \t]+(-|set|net)|ip[ \t]+link[ \t]|ibv_devinfo[ \t])");
}

ConfigPort *host_port(HostScript *self, const char *name)
{
    ConfigPort *port = self->command->certain ? config_port(self->file, name) : &self->doubtful;
    if (port->state)
        return port;
    HostPortState *state = arena_array(self->file->import->arena, HostPortState, 1);
    state->queues = (QueuePlan){.queue_of = {1, 0, 2, 3, 4, 5, 6, 7}, .in_percent = true};
    for (int queue = 0; queue < CONFIG_PRIORITIES; queue++)
        state->queues.service[queue] = SERVICE_VENDOR;
    dscp_map_reset(state->dscp_map);
    port->state = state;
    return port;
}

bool host_skip(HostScript *self, const char *reason)
{
    config_skip(self->file, self->command->line, reason);
    return true;
}

bool host_reject(HostScript *self, const char *reason)
{
    config_reject(self->file, self->command->line, reason);
    return true;
}

void host_set_traffic_class(HostScript *self, const char *device, int64_t traffic_class,
                            ConfigStrength strength)
{
    const char *text = arena_printf(self->file->import->arena, "%d", (int)traffic_class);
    config_offer(host_port(self, device), KEY_TRAFFIC_CLASS,
                 (ConfigValue){text, strength, self->command->line});
}

static bool has(const HostScript *self, const char *word)
{
    return g_strv_contains((const char *const *)self->command->words, word);
}

/* The word that follows `word`, or NULL. */
static const char *after(const HostScript *self, const char *word)
{
    for (char **at = self->command->words + 1; *at; at++)
        if (strcmp(*at, word) == 0)
            return at[1];
    return NULL;
}

/* The rest of the word that begins with `prefix`, or NULL. */
static const char *rest_of(const HostScript *self, const char *prefix)
{
    for (char **at = self->command->words + 1; *at; at++)
        if (g_str_has_prefix(*at, prefix))
            return *at + strlen(prefix);
    return NULL;
}

/* Lists the command if the text is no such number. */
static bool read_number(HostScript *self, const char *text, int64_t least, int64_t most,
                        int64_t *number)
{
    if (config_number(text, least, most, number))
        return true;
    g_autofree char *reason =
        g_strdup_printf("its value is not a number from %d to %d", (int)least, (int)most);
    return !host_skip(self, text && !shell_word_is_known(text) ? NEEDS_SHELL : reason);
}

static void set_number(HostScript *self, const char *name, ConfigKey key, const char *text,
                       int64_t least, int64_t most)
{
    int64_t number = 0;
    if (read_number(self, text, least, most, &number))
        config_set(self->file, host_port(self, name), key, self->command->line, "%d", (int)number);
}

static bool read_ip(HostScript *self)
{
    char **words = self->command->words;
    if (self->command->count < 4 || !g_str_has_prefix("link", words[1]))
        return false;
    const char *name = after(self, "dev") ? after(self, "dev") : after(self, "name");
    name = name ? name : words[3];
    const char *parent = NULL;
    for (guint i = 3; words[i] && !parent; i++)
        parent = strcmp(words[i], "link") == 0 ? words[i + 1] : NULL;
    bool vlan = parent && g_strcmp0(after(self, "type"), "vlan") == 0;
    bool bond = g_strcmp0(after(self, "type"), "bond") == 0;
    if (vlan) {
        const char *id = after(self, "id");
        set_number(self, parent, KEY_VLAN, id, 0, 4094);
        if (strcmp(name, "link") == 0)
            name = arena_printf(self->file->import->arena, "%s.%s", parent, id ? id : "");
        ((HostPortState *)host_port(self, name)->state)->parent = parent;
    }
    if (has(self, "mtu"))
        set_number(self, name, KEY_MTU, after(self, "mtu"), 352, 65535);
    if (bond) {
        HostPortState *state = host_port(self, name)->state;
        state->bond_line = self->command->line;
        state->bond_mode = has(self, "mode") ? after(self, "mode") : state->bond_mode;
        if (has(self, "xmit_hash_policy"))
            state->bond_hash = after(self, "xmit_hash_policy");
    }
    if (has(self, "master"))
        ((HostPortState *)host_port(self, name)->state)->master = after(self, "master");
    return vlan || bond || has(self, "mtu") || has(self, "master");
}

static bool read_ifconfig(HostScript *self)
{
    if (has(self, "mtu"))
        set_number(self, self->command->words[1], KEY_MTU, after(self, "mtu"), 352, 65535);
    return has(self, "mtu");
}

static bool set_flag(HostScript *self, const char *name, ConfigKey key, const char *value)
{
    if (g_strcmp0(value, "on") != 0 && g_strcmp0(value, "off") != 0)
        return false;
    config_set(self->file, host_port(self, name), key, self->command->line, "%s", value);
    return true;
}

static bool read_ethtool(HostScript *self)
{
    if (self->command->count < 4)
        return false;
    const char *name = self->command->words[2];
    if (has(self, "--set-eee"))
        return set_flag(self, name, KEY_EEE, after(self, "eee"));
    if (has(self, "eee"))
        return host_reject(self,
                           "ethtool -s has no eee; write 'ethtool --set-eee INTERFACE eee off'");
    if (has(self, "-G") || has(self, "--set-ring"))
        return host_skip(self, "ring sizes affect only the kernel's traffic, not RDMA");
    if (has(self, "-A") || has(self, "--pause")) {
        const char *rx = after(self, "rx");
        const char *tx = after(self, "tx");
        if (g_strcmp0(rx, tx) != 0)
            import_assume(
                self->file->import, NULL,
                "global pause is the same in both directions, and on if either is set on");
        return set_flag(self, name, KEY_GLOBAL_PAUSE, !rx || g_strcmp0(tx, "on") == 0 ? tx : rx);
    }
    int64_t ms = 0;
    if (!has(self, "--set-tunable") || !has(self, "pfc-prevention-tout"))
        return false;
    if (!read_number(self, after(self, "pfc-prevention-tout"), 0, AUTOMATIC_GUARD, &ms))
        return true;
    g_autofree char *time =
        g_strdup_printf("%dms", ms == AUTOMATIC_GUARD ? AUTOMATIC_GUARD_MS : (int)ms);
    config_set(self->file, host_port(self, name), KEY_STORM_GUARD, self->command->line, "%s",
               ms ? time : "off");
    return true;
}

static bool read_cma_roce_tos(HostScript *self)
{
    int64_t tos = 0;
    if (!has(self, "-t") || !after(self, "-d"))
        return false;
    if (read_number(self, after(self, "-t"), 0, 255, &tos))
        host_set_traffic_class(self, after(self, "-d"), tos, STRENGTH_FALLBACK);
    return true;
}

static bool read_lldptool(HostScript *self)
{
    const char *name = after(self, "-i");
    const char *willing = rest_of(self, "willing=");
    const char *enabled = rest_of(self, "enabled=");
    uint32_t line = self->command->line;
    if (!name)
        return false;
    bool used =
        g_strcmp0(rest_of(self, "adminStatus="), "disabled") == 0 || g_strcmp0(willing, "no") == 0;
    if (used || g_strcmp0(willing, "yes") == 0) {
        config_set(self->file, host_port(self, name), KEY_DCBX, line, used ? "off" : "willing");
        used = true;
    }
    unsigned priorities = 0;
    if (!enabled || !has(self, "PFC") ||
        (strcmp(enabled, "none") != 0 && !priorities_parse(enabled, &priorities)))
        return used;
    HostPortState *state = host_port(self, name)->state;
    state->pfc = priorities;
    state->pfc_line = line;
    return true;
}

static bool read_sysctl(HostScript *self)
{
    if (rest_of(self, "net.ipv4.udp_ecn"))
        return host_reject(self, NO_UDP_ECN);
    return rest_of(self, "net.") &&
           host_skip(self, "it affects only the kernel's traffic, not RDMA or DCQCN");
}

static bool read_variables(HostScript *self)
{
    const char *name = rest_of(self, "NCCL_IB_TC=") ? "NCCL_IB_TC" : "HCCL_RDMA_TC";
    const char *value = rest_of(self, *name == 'N' ? "NCCL_IB_TC=" : "HCCL_RDMA_TC=");
    int64_t tos = 0;
    if (value && read_number(self, value, 0, 255, &tos))
        host_set_traffic_class(self, name, tos, STRENGTH_WRITTEN);
    if (!value && (rest_of(self, "NCCL_") || rest_of(self, "HCCL_")))
        return host_skip(self, "a library's variables belong in a job's 'env'");
    return value || strcmp(self->command->words[0], "export") == 0;
}

static bool read_perftest(HostScript *self)
{
    return has(self, "--roce") &&
           host_reject(self, "perftest has no --roce; choose RoCE with '-x GID_INDEX' or '-R'");
}

static bool read_grep(HostScript *self)
{
    for (char **word = self->command->words; *word; word++)
        if (strstr(*word, "roce_v2_supported"))
            return host_reject(self, "ibv_devinfo prints no roce_v2_supported; use 'show_gids'");
    return false;
}

static bool read_dcb(HostScript *self)
{
    return has(self, "enable") && has(self, "mode") && host_reject(self, NO_DCB_PFC);
}

static const struct {
    const char *name;
    bool (*read)(HostScript *self);
} TOOLS[] = {
    {"mlnx_qos", host_read_mlnx_qos},
    {"mlxconfig", host_read_mlxconfig},
    {"mstconfig", host_read_mlxconfig},
    {"echo", host_read_echo},
    {"ip", read_ip},
    {"ifconfig", read_ifconfig},
    {"ethtool", read_ethtool},
    {"cma_roce_tos", read_cma_roce_tos},
    {"lldptool", read_lldptool},
    {"sysctl", read_sysctl},
    {"export", read_variables},
    {"mpirun", read_variables},
    {"ib_write_bw", read_perftest},
    {"ib_read_bw", read_perftest},
    {"ib_send_bw", read_perftest},
    {"ib_write_lat", read_perftest},
    {"ib_read_lat", read_perftest},
    {"ib_send_lat", read_perftest},
    {"grep", read_grep},
    {"dcb", read_dcb},
};

/* What follows || after a command that was used must not get their line listed as unused. */
static bool only_handles_failure(const HostScript *self)
{
    static const char *const HANDLERS[] = {"true", ":", "exit", "return", "echo", NULL};
    const ShellCommand *command = self->command;
    return !command->certain && command->line == self->used_line && !command->output &&
           g_strv_contains(HANDLERS, command->words[0]);
}

static void read_command(const ShellCommand *command, void *context)
{
    HostScript *self = context;
    self->command = command;
    if (only_handles_failure(self))
        return;
    bool known = false;
    for (size_t i = 0; i < G_N_ELEMENTS(TOOLS); i++)
        if (strcmp(command->words[0], TOOLS[i].name) == 0)
            known = TOOLS[i].read(self);
    if (!known)
        host_skip(self, NULL);
    else if (!command->certain)
        host_skip(self, "it may not run: it is in a branch, in a function that is not called, or "
                        "after 'exit'");
    else
        self->used_line = command->line;
}

static void finish_bond(ConfigFile *file, ConfigPort *bond)
{
    const HostPortState *state = bond->state;
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    for (guint i = 0; i < file->ports->len; i++) {
        const ConfigPort *port = file->ports->pdata[i];
        if (g_strcmp0(((const HostPortState *)port->state)->master, bond->name) == 0)
            g_ptr_array_add(members, (void *)port->name);
    }
    config_set_bond(file, bond, state->bond_line, state->bond_mode, state->bond_hash, members);
}

/* What a script leaves alone on a port that it gives QoS is as the driver starts it. */
static void finish_port(ConfigFile *file, ConfigPort *port)
{
    const HostPortState *state = port->state;
    if (port->in_fabric || state->pfc_line)
        config_set_pfc(file, port, state->pfc_line, state->pfc);
    if (port->in_fabric) {
        config_set_dscp_map(file, port, state->dscp_line, state->dscp_map);
        config_set_ets(file, port, state->queue_line, &state->queues);
        config_default(port, KEY_TRUST, "pcp");
    }
    for (ConfigKey key = 0; key < KEY_COUNT; key++) {
        ConfigValue *value = &port->values[key];
        if (!value->text || value->line)
            continue;
        value->strength = STRENGTH_FACTORY;
        import_assume(file->import, NULL, "where nothing sets %s, it is as the driver starts: %s",
                      CONFIG_KEY_NAMES[key], value->text);
    }
    unsigned carried = state->pfc ? state->pfc : 1U << 3;
    if (state->dcqcn_line)
        config_set(file, port, KEY_CONGESTION_CONTROL, state->dcqcn_line,
                   (state->dcqcn_off & carried) == carried ? "none" : "dcqcn");
    if (state->bond_line)
        finish_bond(file, port);
    if (state->parent)
        config_take_vlan_mtu(file, config_port(file, state->parent), port);
}

static bool read_script(Import *import, const char *text, GError **error)
{
    HostScript self = {config_begin(import, CONFIG_NIC, text, error)};
    if (!self.file ||
        !shell_script_walk(import->arena, import->path, text, read_command, &self, error))
        return false;
    for (guint i = 0; i < self.file->ports->len; i++)
        finish_port(self.file, self.file->ports->pdata[i]);
    return config_finish(self.file, error);
}

const Importer HOST_SCRIPT_IMPORTER = {"a host's set-up script", recognise, read_script};
