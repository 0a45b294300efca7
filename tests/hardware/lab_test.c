/* The lab itself. */
#include "tests/hardware/lab.h"
#include "tests/support/test.h"

#include <glib/gstdio.h>
#include <string.h>

/* Each QEMU has the sandbox's folder among its arguments. */
static unsigned guests_alive(const Sandbox *sandbox)
{
    unsigned count = 0;
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(processes));) {
        g_autofree char *path = g_build_filename("/proc", name, "cmdline", NULL);
        g_autofree char *words = NULL;
        gsize length = 0;
        if (!g_ascii_isdigit(name[0]) || !g_file_get_contents(path, &words, &length, NULL))
            continue;
        for (gsize at = 0; at < length; at += strlen(words + at) + 1)
            count += strstr(words + at, "id=folder,") && strstr(words + at, sandbox->folder);
    }
    return count;
}

static void check_cleaned_up(const Sandbox *sandbox)
{
    g_autofree char *temporary = sandbox_path(sandbox, "tmp");
    CHECK(g_rmdir(temporary) == 0);
    CHECK_EQUAL(guests_alive(sandbox), 0);
}

TEST(three_guests_run_a_command_and_have_only_each_other)
{
    g_autoptr(Sandbox) sandbox = sandbox_new();
    sandbox_write(sandbox, "script",
                  "mpiexec -n 3 sh -c 'echo $(hostname) $(ls /sys/class/infiniband)' | sort\n"
                  "lab-on guest2 sh -c 'echo \"$1\" >written; exit 5' sh \"$1\"; echo $?\n"
                  "lab-on guest2 busybox ping -c 1 10.0.1.2 >/dev/null; echo $?\n"
                  "ip route | cut -d ' ' -f 1\n"
                  "echo changed >\"$2\"\n"
                  "sleep 1000 &\n"
                  "echo complaint >&2\n"
                  "exit 42\n");
    g_autoptr(Sandbox) elsewhere = sandbox_new();
    sandbox_write(elsewhere, "file", "as it was");
    g_autofree char *arguments = g_strdup_printf(
        "--guests 3 --timeout 200 sh script \"it's  \\$one; word\" '%s/file'", elsewhere->folder);
    CHECK_EQUAL(lab_run(sandbox, arguments), 42);
    CHECK_TEXT(sandbox->out, "guest0 rxe0\nguest1 rxe0\nguest2 rxe0\n5\n0\n"
                             "10.0.0.0/24\n10.0.1.0/24\n");
    CHECK(g_str_has_suffix(sandbox->err, "complaint\n"));
    g_autofree char *written = lab_read(sandbox, "written");
    CHECK_TEXT(written, "it's  $one; word\n");
    g_autofree char *outside = lab_read(elsewhere, "file");
    CHECK_TEXT(outside, "as it was");
    check_cleaned_up(sandbox);
}

TEST(the_time_limit_stops_the_guests)
{
    g_autoptr(Sandbox) sandbox = sandbox_new();
    CHECK_EQUAL(lab_run(sandbox, "--timeout 1 sleep 1000"), 124);
    CHECK_CONTAINS(sandbox->err, "--timeout");
    check_cleaned_up(sandbox);
}

TEST(a_signal_stops_the_guests)
{
    g_autoptr(Sandbox) sandbox = sandbox_new();
    GSubprocess *lab = lab_start(sandbox, "sleep 1000");
    for (int tries = 0; tries < 1200 && guests_alive(sandbox) < 2; tries++)
        g_usleep(G_USEC_PER_SEC / 20);
    CHECK_EQUAL(guests_alive(sandbox), 2);
    g_subprocess_send_signal(lab, SIGTERM);
    CHECK_EQUAL(sandbox_finish(sandbox, lab), 128 + SIGTERM);
    check_cleaned_up(sandbox);
}

TEST(bad_options_are_refused)
{
    static const char *const CASES[][2] = {
        {"", "name a command"},
        {"--guests 0 true", "from 1 to 16"},
        {"--guests=two true", "not 'two'"},
        {"--rate 50 true", "such as 50mbit"},
        {"--timeout", "needs a value"},
        {"--gusts 2 true", "unknown option"},
        {"--capture no/such/folder true", "cannot write the capture"},
    };
    g_autoptr(Sandbox) sandbox = sandbox_new();
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        CHECK_EQUAL(lab_run(sandbox, CASES[i][0]), 125);
        CHECK_CONTAINS(sandbox->err, CASES[i][1]);
    }
}
