/* The bandwidth and latency tables of perftest: ib_write_bw, ib_send_lat and their kin. */
#include <string.h>

#include "analysis/measurements/reader.h"

typedef struct {
    Series *series;
    guint column;        /* of the average bandwidth or the latency; 0 before the headings */
    guint width;         /* of a whole row, as far as it is read */
    double bytes_per_us; /* in one unit of bandwidth */
    bool is_bidirectional;
    bool uses_gpu;
    bool is_closed;
    const char *local_lid;
    const char *last_row;
} Run;

static bool is_headings(const char *line)
{
    return strstr(line, "#bytes") && strstr(line, "#iterations");
}

static bool is_title(const char *line)
{
    return strstr(line, " BW Test") || strstr(line, " Latency Test");
}

static bool recognise(const Reading *reading)
{
    for (char **line = reading->lines; *line; line++)
        if (is_headings(*line) || is_title(*line))
            return true;
    return false;
}

static bool read_headings(const Reading *reading, Run *run, guint number, GError **error)
{
    /* perftest's MB is 2^20 bytes, and its Gb 10^9 bits. */
    static const struct {
        const char *heading;
        double bytes_per_us;
    } WANTED[] = {{"average[MB/sec]", 1.048576},
                  {"average[MiB/sec]", 1.048576},
                  {"average[Gb/sec]", 125},
                  {"t_typical[usec]", 0},
                  {"t_avg[usec]", 0}};
    const char *line = reading->lines[number - 1];
    for (size_t i = 0; i < G_N_ELEMENTS(WANTED); i++) {
        const char *heading = strstr(line, WANTED[i].heading);
        if (!heading)
            continue;
        run->column = 2;
        for (const char *c = line; c < heading; c++)
            run->column += *c == ']';
        run->bytes_per_us = WANTED[i].bytes_per_us;
        run->series->kind = run->bytes_per_us > 0 ? SERIES_BANDWIDTH : SERIES_LATENCY;
        run->width = run->column + 1 + (strstr(line, "MsgRate") != NULL);
        return true;
    }
    return reading_fail(reading, number, error,
                        "the headings have no time in usec and no bandwidth in MB/sec, MiB/sec or "
                        "Gb/sec; run perftest without --report-cycles, and keep the whole line");
}

static void read_row(Run *run, char **words)
{
    int64_t size = 0;
    Figure figure;
    Figure rate;
    if (g_strv_length(words) < run->width || !count_parse(words[0], &size) ||
        !count_parse(words[1], &run->series->iterations) ||
        !figure_parse(words[run->column], &figure))
        return;
    double time_us = figure.value;
    if (run->series->kind == SERIES_BANDWIDTH) {
        /* Small messages have more digits in their rate, and large ones in their bandwidth. */
        bool by_rate = run->width > run->column + 1 &&
                       figure_parse(words[run->column + 1], &rate) &&
                       rate.value / rate.slack > figure.value / figure.slack;
        time_us = by_rate ? 1 / rate.value : (double)size / (figure.value * run->bytes_per_us);
        time_us *= run->is_bidirectional ? 2 : 1;
    }
    series_add_row(run->series, (SeriesRow){size, time_us});
    run->is_closed = false;
}

/* "Transport type : IB" is printed for RoCE too, and comes before the link's type. */
static void read_fabric_type(Series *series, const char *line)
{
    const char *transport = strstr(line, "Transport type");
    const char *link = strstr(line, "Link type");
    if (transport && strstr(transport, ": IW"))
        series->fabric_type = "iwarp";
    else if (link && strstr(link, ": IB"))
        series->fabric_type = "infiniband";
    else if (link && strstr(link, ": Ethernet") && !series->fabric_type)
        series->fabric_type = "roce";
}

static void read_preamble(Run *run, const char *line, char **words)
{
    static const char *const VERBS[][2] = {
        {"Write", "write"}, {"Read", "read"}, {"Send", "send"}, {"Atomic", "atomic"}};
    static const char *const GPU_SIGNS[] = {"CUDA", "GPU", "ROCm", "use_cuda", "use_rocm"};
    Series *series = run->series;
    for (size_t i = 0; i < G_N_ELEMENTS(VERBS) && is_title(line); i++)
        series->verb = strstr(line, VERBS[i][0]) ? VERBS[i][1] : series->verb;
    for (size_t i = 0; i < G_N_ELEMENTS(GPU_SIGNS); i++)
        run->uses_gpu = run->uses_gpu || strstr(line, GPU_SIGNS[i]);
    run->is_bidirectional = run->is_bidirectional || (is_title(line) && strstr(line, "Bidirect"));
    read_fabric_type(series, line);
    if (g_strv_length(words) < 5)
        return;
    if (strstr(line, "Number of qps"))
        count_parse(words[4], &series->queue_pairs);
    if (strstr(line, "local address: LID"))
        run->local_lid = series_text(series, words[3]);
    if (strstr(line, "remote address: LID"))
        series->servers =
            g_strcmp0(run->local_lid, words[3]) == 0 && !g_str_equal(words[3], "0000") ? 1 : 2;
}

static bool end_run(const Reading *reading, const Run *run, GError **error)
{
    Series *series = run->series;
    series->ranks = 2;
    series->host_memory = series->verb && !run->uses_gpu;
    if (!run->is_closed)
        series_mark_truncated(series, "a table lacks its closing line");
    if (run->is_bidirectional && series->kind == SERIES_BANDWIDTH)
        series_assume(series, "its bandwidth is that of both directions, so each is taken as half");
    if (series->servers == 1)
        series_assume(series,
                      "both ends have one address, so this is a loopback that used no cable");
    if (reading->hints->servers)
        series->servers = 0;
    return series->rows->len == 0 ||
           reading_settle(reading, series, NULL, BUS_FACTOR_UNKNOWN, error);
}

static bool read_tables(Reading *reading, GError **error)
{
    Run run = {0};
    for (guint i = 0; reading->lines[i]; i++) {
        if (!reading_check_size(reading, error))
            return false;
        const char *line = reading->lines[i];
        bool starts_run =
            run.series && run.series->rows->len > 0 &&
            (is_title(line) || is_headings(line) || strstr(line, "initializing CUDA"));
        if (starts_run && !end_run(reading, &run, error))
            return false;
        if (!run.series || starts_run)
            run = (Run){
                series_list_add(reading->series, reading->path, reading->format, SERIES_BANDWIDTH)};
        g_auto(GStrv) words = split_words(line);
        if (is_headings(line)) {
            if (!read_headings(reading, &run, i + 1, error))
                return false;
        } else if (!run.column) {
            read_preamble(&run, line, words);
        } else if (strstr(line, "-----")) {
            run.is_closed = true;
        } else if (reading->lines[i + 1] && *words && g_ascii_isdigit(**words) &&
                   g_strcmp0(run.last_row, line) != 0) {
            /* The server repeats the client's last row, and a line with no end may lack digits. */
            read_row(&run, words);
            run.last_row = line;
        }
    }
    return !run.series || end_run(reading, &run, error);
}

const MeasurementFormat PERFTEST_FORMAT = {"perftest", recognise, read_tables};
