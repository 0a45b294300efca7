/* Every file that a command writes is whole or absent, and users' names stay text in it. */
#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/program.h"
#include "tests/support/test.h"

#define PAIR "servers: {count: 2, gpus: 1, nics: 1}\n"

static const char *const WRITERS[] = {
    "import mtu.sh -o",
    "calibrate a.yaml m.csv --fit launch -o",
    "tune a.yaml --budget 12 -o",
    "run a.yaml --trace",
    "report -o",
};

static Sandbox *sandbox_with_inputs(void)
{
    Sandbox *box = sandbox_new();
    sandbox_write(box, "a.yaml", PAIR "jobs: {a: {collective: all_reduce, size: 1KiB}}\n");
    sandbox_write(box, "mtu.sh", "ip link set dev eth0 mtu 4200\n");
    sandbox_write(box, "m.csv", "size,time\n1024,90\n2048,91\n");
    sandbox_write(box, "out", "former");
    CHECK_RUNS(box, "run a.yaml", 0);
    return box;
}

static bool holds_the_former(const Sandbox *box)
{
    g_autoptr(GBytes) now = sandbox_read(box, "out");
    g_autoptr(GBytes) former = g_bytes_new_static("former", strlen("former"));
    return g_bytes_equal(now, former);
}

static void check_no_hidden_file(const Sandbox *box)
{
    g_autoptr(GDir) folder = g_dir_open(box->folder, 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(folder));)
        CHECK_THAT(*name != '.', "%s was left behind", name);
}

TEST(a_full_disk_leaves_the_former_file)
{
    for (size_t i = 0; i < G_N_ELEMENTS(WRITERS); i++) {
        g_autoptr(Sandbox) box = sandbox_with_inputs();
        g_autofree char *line = g_strconcat(WRITERS[i], " out", NULL);
        bool traces = strstr(line, "--trace") != NULL;
        if (traces) /* the database has to fit, and the trace not */
            sandbox_write(box, "a.yaml",
                          PAIR "jobs: {a: {collective: all_reduce, size: 1KiB, iterations: 999}}");
        box->file_size_limit = traces ? 300000 : 20;
        CHECK_RUNS(box, line, 3);
        CHECK_CONTAINS(box->err, "cannot write out");
        CHECK(holds_the_former(box));
        check_no_hidden_file(box);
    }
}

TEST(a_replaced_file_keeps_its_mode_and_the_link_to_it)
{
    for (size_t i = 0; i < G_N_ELEMENTS(WRITERS); i++) {
        g_autoptr(Sandbox) box = sandbox_with_inputs();
        g_autofree char *out = sandbox_path(box, "out");
        g_autofree char *link = sandbox_path(box, "link");
        CHECK(g_chmod(out, 0640) == 0 && symlink("out", link) == 0);
        g_autofree char *line = g_strconcat(WRITERS[i], " link", NULL);
        CHECK_RUNS(box, line, 0);
        GStatBuf status;
        CHECK(g_stat(out, &status) == 0 && (status.st_mode & 0777) == 0640);
        CHECK(g_file_test(link, G_FILE_TEST_IS_SYMLINK) && !holds_the_former(box));
        check_no_hidden_file(box);
    }
}

TEST(no_command_replaces_the_database)
{
    g_autoptr(Sandbox) box = sandbox_with_inputs();
    for (size_t i = 0; i < G_N_ELEMENTS(WRITERS); i++) {
        g_autofree char *line = g_strconcat(WRITERS[i], " ./fabricsim.db", NULL);
        CHECK_RUNS(box, line, 2);
        CHECK_CONTAINS(box->err, "would overwrite");
    }
}

TEST(a_report_replaces_no_file_that_a_study_came_from)
{
    static const char *const LINES[] = {"report -o ./a.yaml", "report -o m.csv", "report -o n.csv"};
    g_autoptr(Sandbox) box = sandbox_with_inputs();
    sandbox_write(box, "n.csv", "size,time\n1024,95\n");
    CHECK_RUNS(box, "import m.csv n.csv", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(LINES); i++) {
        CHECK_RUNS(box, LINES[i], 2);
        CHECK_CONTAINS(box->err, "would overwrite an input");
    }
}

TEST(a_kill_leaves_the_former_file)
{
    g_autoptr(Sandbox) box = sandbox_with_inputs();
    sandbox_write(box, "a.yaml", PAIR "jobs: {a: {pattern: incast, size: [1KB, 1000TB]}}\n");
    GSubprocess *process = sandbox_start(box, "run a.yaml -j 1 --trace out");
    for (bool stored = false; !stored && g_subprocess_get_identifier(process); g_usleep(2000)) {
        g_autofree char *rows = sandbox_sql(box, NULL, "SELECT 1 FROM runs WHERE study = 2");
        stored = rows && *rows;
    }
    g_subprocess_send_signal(process, SIGKILL);
    CHECK_EQUAL(sandbox_finish(box, process), -SIGKILL);
    CHECK(holds_the_former(box));
    check_no_hidden_file(box);
}

static void check_names_stay_text(const char *csv)
{
    CHECK_THAT(g_regex_match_simple("'[-=+@]x", csv, 0, 0), "no name in: %s", csv);
    CHECK_THAT(!g_regex_match_simple("(^|,)\"?[-=+@]x", csv, G_REGEX_MULTILINE, 0),
               "a formula in: %s", csv);
}

TEST(a_name_is_no_formula_in_any_csv)
{
    static const char *const COMMANDS[] = {
        "run a.yaml --trace t.csv", "list", "show", "compare", "show --ports", "show --flows"};
    g_autoptr(Sandbox) box = sandbox_new();
    sandbox_write(box, "a.yaml",
                  PAIR "name: =x\ndesigns: {+x: {}, '@x;=y': {seed: 2}}\n"
                       "topology: {kind: custom, switches: [-x], "
                       "links: [[server0, -x], [server1, -x]]}\n"
                       "jobs: {-x: {collective: all_reduce, size: 1KiB}, "
                       "=x: {pattern: incast, size: 1KiB}}\n");
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        g_autofree char *line = g_strconcat(COMMANDS[i], " --csv", NULL);
        CHECK_RUNS(box, line, 0);
        check_names_stay_text(box->out);
        CHECK(i > 0 || strstr(box->out, ",\"'@x;=y\","));
    }
    g_autoptr(GBytes) trace = sandbox_read(box, "t.csv");
    g_autofree char *text = g_strndup(g_bytes_get_data(trace, NULL), g_bytes_get_size(trace));
    check_names_stay_text(text);
}

TEST(a_name_with_quotes_is_one_word_in_the_commands_of_check)
{
    g_autoptr(Sandbox) box = sandbox_new();
    sandbox_write(box, "a.yaml",
                  PAIR "jobs: {\"it's $(x)\": {collective: all_reduce, size: 1KiB, "
                       "env: {NCCL_IB_TC: 0}}}\n");
    sandbox_run(box, "check a.yaml --fix");
    const char *option = strstr(box->out, "--set ");
    CHECK_THAT(option != NULL, "no --set in: %s", box->out);
    if (!option)
        return;
    g_autofree char *line =
        g_strdup_printf("check a.yaml %.*s", (int)strcspn(option, "\n"), option);
    CHECK_CONTAINS(line, "it'\\''s $(x)");
    CHECK_RUNS(box, line, 0);
}

TEST(a_workload_is_not_overwritten)
{
    g_autoptr(Sandbox) box = sandbox_new();
    sandbox_write(box, "a.yaml", PAIR "jobs: {a: {training: {workload: w.txt}}}\n");
    sandbox_write(box, "w.txt", "MICRO\n1\na -1 1000 NONE 0 1000 NONE 0 1000 NONE 0 0\n");
    CHECK_RUNS(box, "run a.yaml --trace w.txt", 2);
    CHECK_CONTAINS(box->err, "would overwrite an input");
    CHECK_RUNS(box, "tune a.yaml -o w.txt", 2);
    CHECK_CONTAINS(box->err, "would overwrite an input");
}
