/* scripts/install-packages, among stand-ins for the system's programs. */
#include <glib/gstdio.h>

#include "tests/support/program.h"
#include "tests/support/test.h"

#define INSTALL "install -y --no-install-recommends meson extra"

static void add_program(const Sandbox *box, const char *name, const char *body)
{
    g_autofree char *text = g_strconcat("#!/bin/sh\n", body, "\n", NULL);
    g_autofree char *path = sandbox_path(box, name);
    sandbox_write(box, name, text);
    CHECK(g_chmod(path, 0755) == 0);
}

/* One that lacks the packages `meson` and `extra`, and on which only root may install. */
static Sandbox *machine_new(void)
{
    Sandbox *box = sandbox_new();
    add_program(box, "sh", "exec /bin/sh \"$@\"");
    add_program(box, "id", "echo \"$USER_ID\"");
    add_program(box, "dpkg-query", "case $4 in meson | extra) exit 1 ;; esac; echo installed");
    add_program(box, "apt-get", "[ \"$USER_ID\" = 0 ] && echo \"apt-get ran: $*\"");
    return box;
}

static int install_as(Sandbox *box, int user_id)
{
    g_autofree char *program = g_strdup(g_getenv("FABRICSIM"));
    g_autofree char *script = source_path("scripts/install-packages");
    g_autofree char *quoted_script = g_shell_quote(script);
    g_autofree char *arguments =
        g_strdup_printf("PATH=. USER_ID=%d %s extra", user_id, quoted_script);
    g_setenv("FABRICSIM", "/usr/bin/env", TRUE);
    int status = sandbox_run(box, arguments);
    g_setenv("FABRICSIM", program, TRUE);
    return status;
}

TEST(root_installs_only_what_is_missing)
{
    g_autoptr(Sandbox) box = machine_new();
    CHECK_EQUAL(install_as(box, 0), 0);
    CHECK_CONTAINS(box->err, "apt-get ran: update\napt-get ran: " INSTALL "\n");
    add_program(box, "dpkg-query", "echo installed");
    CHECK_EQUAL(install_as(box, 0), 0);
    CHECK_TEXT(box->err, "");
}

TEST(another_user_installs_through_sudo)
{
    g_autoptr(Sandbox) box = machine_new();
    add_program(box, "sudo", "[ \"$1\" = -n ] || USER_ID=0 exec \"$@\"");
    CHECK_EQUAL(install_as(box, 1000), 0);
    CHECK_CONTAINS(box->err, "apt-get ran: " INSTALL "\n");
}

TEST(without_sudo_or_a_terminal_for_its_password_the_line_is_printed)
{
    static const char ADVICE[] =
        "Some packages are missing. As root, run:\n    apt-get update && apt-get " INSTALL "\n";
    g_autoptr(Sandbox) box = machine_new();
    CHECK_EQUAL(install_as(box, 1000), 3);
    CHECK_TEXT(box->err, ADVICE);
    add_program(box, "sudo", "[ \"$1\" != -n ] && echo Password: >&2");
    CHECK_EQUAL(install_as(box, 1000), 3);
    CHECK_TEXT(box->err, ADVICE);
}
