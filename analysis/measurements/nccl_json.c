/* The JSON file that nccl-tests writes with -J. */
#include <json-glib/json-glib.h>
#include <string.h>

#include "analysis/measurements/nccl_run.h"
#include "scenarios/import/text_file.h"

enum {
    DEEPEST_NESTING = 32,
    MOST_VALUES = 500000,
    LONGEST_PREAMBLE = 1 << 16 /* of pasted commands */
};

/* It prints six decimals. */
static const double SLACK = 5e-7;

static bool recognise(const Reading *reading)
{
    g_autofree char *pasted = g_strndup(reading->text, LONGEST_PREAMBLE);
    g_autofree char *start = text_without_commands(pasted);
    return start[strspn(start, " \t\n")] == '{' &&
           (strstr(reading->text, "\"nccl_version\"") || strstr(reading->text, "\"out_of_place\""));
}

/* JSON-GLib has no limits, and recurses. Its comments and single quotes, which are not JSON, could
 * hide brackets from this count, so they fail too. Returns what follows the first document, or NULL
 * past a limit. */
static const char *skip_document(const char *text)
{
    int depth = 0;
    size_t values = 0;
    bool quoted = false;
    for (const char *c = text; *c; c++) {
        if (quoted && *c == '\\' && c[1]) {
            c++;
        } else if (quoted || *c == '"') {
            quoted = quoted != (*c == '"');
        } else {
            depth += (*c == '[' || *c == '{') - (*c == ']' || *c == '}');
            values += *c == ',' || *c == '[' || *c == '{';
            if (depth < 0 || depth > DEEPEST_NESTING || values > MOST_VALUES || strchr("'/#", *c))
                return NULL;
            if (depth == 0 && values > 0)
                return c + 1;
        }
    }
    return "";
}

/* These take NULL, and a node of the wrong type, for a missing one. */
static JsonNode *member(JsonNode *node, const char *name)
{
    return node && JSON_NODE_HOLDS_OBJECT(node)
               ? json_object_get_member(json_node_get_object(node), name)
               : NULL;
}

static JsonNode *element(JsonNode *node, guint index)
{
    JsonArray *array = node && JSON_NODE_HOLDS_ARRAY(node) ? json_node_get_array(node) : NULL;
    return array && index < json_array_get_length(array) ? json_array_get_element(array, index)
                                                         : NULL;
}

static const char *text_of(JsonNode *node)
{
    return node && json_node_get_value_type(node) == G_TYPE_STRING ? json_node_get_string(node)
                                                                   : "";
}

static double number_of(JsonNode *node)
{
    GType type = node ? json_node_get_value_type(node) : G_TYPE_NONE;
    return type == G_TYPE_INT64 || type == G_TYPE_DOUBLE ? json_node_get_double(node) : (double)NAN;
}

static int64_t count_of(JsonNode *node)
{
    double number = number_of(node);
    return number >= 0 && number <= 0x1p53 ? (int64_t)number : 0;
}

static Figure figure_of(JsonNode *node)
{
    return (Figure){number_of(node) > 0 ? number_of(node) : 0, SLACK};
}

static void read_result(NcclRun *run, JsonNode *result)
{
    JsonNode *in_place = member(result, "in_place");
    JsonNode *first = member(result, "out_of_place");
    JsonNode *timed = member(first, "alg_bw") ? first : in_place;
    const char *root = text_of(member(result, "root"));
    if (!member(timed, "alg_bw"))
        return;
    nccl_run_add_row(run, &(NcclRow){count_of(member(result, "size")),
                                     count_of(member(result, "count")),
                                     text_of(member(result, "type")),
                                     text_of(member(result, "redop")),
                                     *root && !strchr(root, '-'),
                                     figure_of(member(timed, "time")),
                                     figure_of(member(timed, "alg_bw")),
                                     figure_of(member(timed, "bus_bw")),
                                     {number_of(member(first, "nwrong")),
                                      number_of(member(in_place, "nwrong"))}});
}

static void read_setup(NcclRun *run, JsonNode *root)
{
    JsonNode *config = member(root, "config");
    JsonNode *item = NULL;
    g_autofree char *program = g_path_get_basename(text_of(element(member(root, "args"), 0)));
    run->series->collective = collective_named_in(program);
    run->series->iterations = count_of(member(config, "iterations"));
    for (guint i = 0; (item = element(member(root, "env"), i)); i++)
        series_read_assignment(run->series, text_of(item));
    /* A process lists only its first GPU. */
    int64_t gpus = CLAMP(count_of(member(config, "nthreads")), 1, 64) *
                   CLAMP(count_of(member(config, "ngpus")), 1, 64);
    for (guint i = 0; (item = element(member(config, "devices"), i)); i++)
        for (int64_t gpu = 0; gpu < gpus; gpu++)
            nccl_run_add_rank(run, (NcclRank){count_of(member(item, "rank")) + gpu,
                                              count_of(member(item, "group")),
                                              text_of(member(item, "hostname")),
                                              count_of(member(item, "device")) + gpu});
}

static bool read_json(Reading *reading, GError **error)
{
    g_autoptr(JsonParser) parser = json_parser_new();
    g_autofree char *text = text_without_commands(reading->text);
    const char *rest = skip_document(text);
    if (!rest)
        return reading_fail(reading, 0, error,
                            "this JSON is damaged, or over the limit of %d values in %d levels; "
                            "import the text that the run printed",
                            MOST_VALUES, DEEPEST_NESTING);
    /* JSON-GLib would take a second document, and lose one of the two. */
    if (rest[strspn(rest, " \t\n")])
        return reading_fail(reading, 0, error,
                            "more follows the end of this JSON; give each run a file of its own");
    if (!json_parser_load_from_data(parser, text, -1, NULL))
        return reading_fail(reading, 0, error,
                            "this JSON of nccl-tests is truncated or damaged; import the text that "
                            "the run printed, or measure again");
    JsonNode *root = json_parser_get_root(parser);
    g_auto(NcclRun) run = {0};
    nccl_run_begin(&run, reading);
    read_setup(&run, root);
    JsonNode *result = NULL;
    for (guint i = 0; (result = element(member(root, "results"), i)); i++)
        read_result(&run, result);
    if (count_of(member(member(root, "out_of_bounds"), "count")) > 0)
        series_mark_wrong(run.series, "it reports values out of bounds");
    if (!member(root, "out_of_bounds") && !member(root, "end_time"))
        series_mark_truncated(run.series, "it lacks the closing summary");
    return nccl_run_settle(&run, reading, error);
}

const MeasurementFormat NCCL_JSON_FORMAT = {"nccl-tests JSON", recognise, read_json};
