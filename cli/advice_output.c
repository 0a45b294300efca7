#include "cli/advice_output.h"

#include <string.h>

#include "cli/json_output.h"
#include "cli/terminal.h"

enum {
    MOST_PORTS_NAMED = 8
};

/* A line break in a user's name must not begin a line that looks like a command. */
static char *flatten(char *text)
{
    return g_strdelimit(text, "\n", ' ');
}

static void print_lines(FILE *stream, const GPtrArray *lines, const char *indent)
{
    for (guint i = 0; i < lines->len; i++)
        terminal_print(stream, "%s%s\n", indent, (const char *)lines->pdata[i]);
}

static char *list_ports(const Advice *advice)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(advice->ports->len, MOST_PORTS_NAMED); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)advice->ports->pdata[i]);
    if (advice->ports->len > MOST_PORTS_NAMED)
        g_string_append(text, " and the others that --json lists");
    return flatten(g_string_free(text, FALSE));
}

static void print_commands(FILE *stream, const Advice *advice)
{
    const Remedy *remedy = advice->remedy;
    g_autofree char *ports = list_ports(advice);
    if (advice->ports->len > 0)
        terminal_print(stream, "# Ports: %s\n", ports);
    for (guint i = 0; i < remedy->settings->len; i++) {
        g_autofree char *quoted = flatten(g_shell_quote(remedy->settings->pdata[i]));
        terminal_print(stream, "# In the scenario: --set %s\n", quoted);
    }
    if (remedy->host->len > 0)
        terminal_print(stream, "# On each host, where IF is the NIC's interface and DEV its RDMA "
                               "device:\n");
    print_lines(stream, remedy->host, "");
    if (remedy->comware->len > 0)
        terminal_print(stream, "# On each H3C switch, in system-view:\n");
    print_lines(stream, remedy->comware, "");
    if (remedy->comware_port->len > 0)
        terminal_print(stream, "# On each H3C switch, in the interface view of each port:\n");
    print_lines(stream, remedy->comware_port, " ");
    terminal_print(stream, "\n");
}

static bool reads_the_same(const Advice *a, const Advice *b)
{
    return a->severity == b->severity && strcmp(a->message, b->message) == 0 &&
           g_strcmp0(a->parameters, b->parameters) == 0;
}

/* Marks the later findings that the headline covers. The caller frees it. */
static char *headline(const GPtrArray *all, guint index, bool *covered)
{
    const Advice *advice = all->pdata[index];
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s (%s", SEVERITY_NAMES[advice->severity], advice->kind);
    for (guint i = index; advice->design && i < all->len; i++) {
        const Advice *other = all->pdata[i];
        if (reads_the_same(advice, other)) {
            g_string_append_printf(text, i == index ? ", design %s" : ", %s", other->design);
            covered[i] = true;
        }
    }
    if (advice->parameters)
        g_string_append_printf(text, ", first at %s", advice->parameters);
    g_string_append_printf(text, "): %s", advice->message);
    return flatten(g_string_free(text, FALSE));
}

void advice_print(FILE *stream, const GPtrArray *all, AdviceStyle style)
{
    g_autofree bool *covered = g_new0(bool, all->len + 1);
    guint count = 0;
    for (guint i = 0; i < all->len; i++) {
        const Advice *advice = all->pdata[i];
        if (covered[i] || advice->severity < style.least || ++count > style.most)
            continue;
        g_autofree char *line = headline(all, i, covered);
        terminal_print(stream, "%s%s\n", style.fix ? "# " : "", line);
        if (style.fix)
            print_commands(stream, advice);
    }
    if (count > style.most)
        terminal_print(stream, "and %u more; 'fabricsim check' lists them all\n",
                       count - style.most);
}

/* A command with indented lines below it becomes an element for each line. */
static void put_lines(JsonBuilder *builder, const char *name, const GPtrArray *texts)
{
    json_begin_list(builder, name);
    for (guint i = 0; i < texts->len; i++) {
        g_auto(GStrv) lines = g_strsplit(texts->pdata[i], "\n ", -1);
        for (char **line = lines; *line; line++)
            json_builder_add_string_value(builder, *line);
    }
    json_builder_end_array(builder);
}

void advice_print_json(const GPtrArray *all)
{
    g_autoptr(JsonBuilder) builder = json_begin();
    json_begin_list(builder, "findings");
    for (guint i = 0; i < all->len; i++) {
        const Advice *advice = all->pdata[i];
        json_put_text(json_builder_begin_object(builder), "kind", advice->kind);
        json_put_text(builder, "severity", SEVERITY_NAMES[advice->severity]);
        json_put_text(builder, "at_us", NULL);
        put_lines(builder, "devices", advice->devices);
        json_put_text(builder, "message", advice->message);
        json_put_text(builder, "design", advice->design);
        json_put_embedded(builder, "parameters", advice->parameters ? advice->parameters : "{}");
        put_lines(builder, "jobs", advice->jobs);
        put_lines(builder, "ports", advice->ports);
        json_begin_map(builder, "fix");
        put_lines(builder, "settings", advice->remedy->settings);
        put_lines(builder, "host", advice->remedy->host);
        put_lines(builder, "comware", advice->remedy->comware);
        put_lines(builder, "comware_port", advice->remedy->comware_port);
        json_builder_end_object(json_builder_end_object(builder));
    }
    json_print(json_builder_end_array(builder));
}
