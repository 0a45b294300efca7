/* A NIC's parameters, as mlxconfig sets them in firmware and echo sets them in sysfs. */
#include <string.h>

#include "scenarios/import/host_script.h"
#include "sim/base/words.h"

static const struct {
    const char *name;
    ConfigKey key;
    const char *unit;
    int64_t least;
    int64_t most;
} PARAMETERS[] = {
    {"mtu", KEY_MTU, "", 352, 65535},
    {"cnp_dscp", KEY_CNP_DSCP, "", 0, 63},
    {"min_time_between_cnps", KEY_CNP_INTERVAL, "us", 0, 1000000},
    {"dce_tcp_rtt", KEY_ALPHA_PERIOD, "us", 1, 1000000},
    {"rate_reduce_monitor_period", KEY_CUT_PERIOD, "us", 1, 1000000},
    {"rpg_time_reset", KEY_INCREASE_PERIOD, "us", 1, 1000000},
    {"rpg_threshold", KEY_RECOVERY_STEPS, "", 0, 1000},
    {"rpg_ai_rate", KEY_ADDITIVE_STEP, "Mbps", 1, 10000000},
    {"rpg_hai_rate", KEY_HYPER_STEP, "Mbps", 1, 10000000},
    {"rpg_min_rate", KEY_MIN_RATE, "Mbps", 1, 10000000},
};

static bool set_parameter(HostScript *self, const char *device, const char *name, const char *value)
{
    if (!shell_word_is_known(value))
        return host_skip(self, NEEDS_SHELL);
    if (g_ascii_strcasecmp(name, "cnp_802p_prio") == 0)
        return host_skip(self, "a simulated CNP takes the priority of its DSCP");
    for (size_t i = 0; i < G_N_ELEMENTS(PARAMETERS); i++) {
        int64_t number = 0;
        if (g_ascii_strcasecmp(name, PARAMETERS[i].name) != 0)
            continue;
        if (!config_number(value, PARAMETERS[i].least, PARAMETERS[i].most, &number))
            return host_skip(self, "its value is not a number in the range that is simulated");
        config_set(self->file, host_port(self, device), PARAMETERS[i].key, self->command->line,
                   "%d%s", (int)number, PARAMETERS[i].unit);
        return true;
    }
    return false;
}

static bool set_firmware(HostScript *self, const char *device, const char *assignment)
{
    static const char *const FLAGS[] = {"0", "1", "false", "true", NULL};
    g_auto(GStrv) halves = g_strsplit(assignment, "=", 2);
    if (g_strv_length(halves) != 2)
        return false;
    char *name = halves[0];
    bool second = g_str_has_suffix(name, "_P2");
    if (second || g_str_has_suffix(name, "_P1"))
        name[strlen(name) - strlen("_P1")] = '\0';
    g_autofree char *port = g_strconcat(device, second ? " port 2" : "", NULL);
    int flag = words_find(FLAGS, halves[1]);
    if (strcmp(name, "LLDP_NB_DCBX") != 0 || flag < 0)
        return set_parameter(self, port, name, halves[1]);
    /* What the operating system says later takes DCBX away from the firmware. */
    config_offer(
        host_port(self, port), KEY_DCBX,
        (ConfigValue){flag % 2 ? "willing" : "off", STRENGTH_FALLBACK, self->command->line});
    return true;
}

bool host_read_mlxconfig(HostScript *self)
{
    const char *device = "every device";
    char **assignments = NULL;
    bool refused = false;
    for (char **word = self->command->words + 1; *word; word++) {
        if ((strcmp(*word, "-d") == 0 || strcmp(*word, "--dev") == 0) && word[1])
            device = word[1];
        else if (strcmp(*word, "set") == 0 || strcmp(*word, "s") == 0)
            assignments = word + 1;
        else if (g_str_has_prefix(*word, "ROCE_V2_ENABLE") ||
                 g_str_has_prefix(*word, "ROCE_V1_ENABLE"))
            refused =
                host_reject(self, "mlxconfig has no ROCE_V1_ENABLE or ROCE_V2_ENABLE; the GID "
                                  "index or 'cma_roce_mode -d DEVICE -m 2' picks the version");
        else if (g_str_has_prefix(*word, "GLOBAL_PAUSE"))
            refused =
                host_reject(self, "mlxconfig has no GLOBAL_PAUSE; write 'ethtool -A INTERFACE "
                                  "rx off tx off'");
    }
    if (strstr(device, "mt4127") || strstr(device, "mt4125"))
        import_assume(self->file->import, NULL,
                      "the NIC is the scenario's, though mt4127 is a ConnectX-6 Lx and mt4125 a "
                      "ConnectX-6 Dx; neither runs at 400G, as mt4129, the ConnectX-7, does");
    if (refused || !assignments)
        return refused;
    for (char **word = assignments; *word; word++)
        if (**word != '-' && !set_firmware(self, device, *word))
            host_skip(self,
                      "of mlxconfig's parameters, only DCQCN's and LLDP_NB_DCBX are imported");
    return true;
}

static bool set_dcqcn(HostScript *self, const char *device, const char *file, const char *value)
{
    int64_t priority = 0;
    int64_t enabled = 0;
    if (!config_number(file, 0, CONFIG_PRIORITIES - 1, &priority) ||
        !config_number(value, 0, 1, &enabled))
        return false;
    HostPortState *state = host_port(self, device)->state;
    state->dcqcn_off = (state->dcqcn_off & ~(1U << priority)) | (unsigned)!enabled << priority;
    state->dcqcn_line = self->command->line;
    return true;
}

bool host_read_echo(HostScript *self)
{
    const ShellCommand *command = self->command;
    if (!command->output || command->count < 2)
        return false;
    const char *value = command->words[command->count - 1];
    if (g_str_has_suffix(command->output, "/udp_ecn"))
        return host_reject(self, NO_UDP_ECN);
    g_auto(GStrv) parts = text_split(command->output, "/");
    guint count = g_strv_length(parts);
    if (count < 5 || strcmp(parts[0], "sys") != 0)
        return false;
    const char *file = parts[count - 1];
    bool forced = strcmp(file, "traffic_class") == 0;
    const char *device = parts[strcmp(parts[1], "kernel") == 0 ? 4 : 3];
    int64_t number = 0;
    if (forced || strcmp(file, "default_roce_tos") == 0) {
        if (!config_number(value, 0, 255, &number))
            return host_skip(self, "only a plain traffic class from 0 to 255 is imported");
        host_set_traffic_class(self, device, number, forced ? STRENGTH_FORCED : STRENGTH_FALLBACK);
        return true;
    }
    if (strcmp(parts[count - 2], "enable") == 0)
        return set_dcqcn(self, device, file, value);
    bool by_role = strcmp(parts[count - 2], "cc_params") == 0 &&
                   (g_str_has_prefix(file, "rp_") || g_str_has_prefix(file, "np_"));
    return set_parameter(self, device, by_role ? file + strlen("rp_") : file, value);
}
