/* Files as people save, type and paste them give the clean file's result, or say what is wrong. */
#include <glib/gstdio.h>
#include <string.h>

#include "tests/support/program.h"
#include "tests/support/test.h"

#define INCAST "servers: {preset: host, count: 3}\njobs: {a: {pattern: incast, size: 100KB}}\n"
#define WORKLOAD "MICRO\n1\nlayer -1 5 NONE 0 5 NONE 0 5 ALLREDUCE 64 1\n"

static void check_all_alike(const char *arguments, const char *name, const char *const *texts)
{
    g_autoptr(Sandbox) box = sandbox_new();
    sandbox_write(box, "env.sh", "export NCCL_ALGO=Ring\n");
    g_autofree char *clean = NULL;
    for (; *texts; texts++) {
        g_autofree char *database = sandbox_path(box, "fabricsim.db");
        (void)g_unlink(database);
        sandbox_write(box, "job.yaml",
                      "servers: {count: 1, gpus: 2}\n"
                      "jobs: {a: {collective: all_reduce, size: 1MB, env: env.sh}}\n");
        sandbox_write(box, name, *texts);
        CHECK_RUNS(box, arguments, 0);
        if (clean)
            CHECK_TEXT(box->out, clean);
        else
            clean = g_strdup(box->out);
    }
}

#define CHECK_ALIKE(arguments, name, ...) \
    check_all_alike(arguments, name, (const char *const[]){__VA_ARGS__, NULL})

TEST(a_scenario_may_be_pasted_or_typed_in_chinese)
{
    CHECK_ALIKE(
        "run a.yaml --csv", "a.yaml",
        INCAST "fabric:\n  type: iwarp\n  rate: 100Gbps\n  cable: 2000m\n",
        INCAST "fabric: {type: iWARP, rate: 100 gb / s, cable: 2 000 M}\n",
        INCAST "fabric\u00a0:\n\u00a0\u00a0type:\u00a0“iwarp”\n  rate: 100GE\n  cable: 2km",
        INCAST "fabric：  # 网络：两层\n\u3000type：iwarp\n  rate：１００Ｇ\n  cable：2km\n",
        INCAST "fabric：｛type：iwarp，rate：100G，cable：2km｝\ndescription: 对比：“甲”，乙\n",
        "```yaml\n\033[32mme@host\033[0m:~$ cat a.yaml\n" INCAST
        "fabric: {type: iwarp, rate: 100G, cable: 2km}\nme@host:~$ \n```\n");
}

TEST(variables_typed_at_a_prompt_count)
{
    CHECK_ALIKE("run job.yaml --csv", "env.sh", "export NCCL_PROTO=LL NCCL_MAX_NCHANNELS=1\n",
                "[root@a ~]# export NCCL_PROTO=LL\nme@a:/job$ export NCCL_MAX_NCHANNELS=1\n",
                "export\u00a0NCCL_PROTO=“LL”\nexport NCCL_MAX_NCHANNELS＝1  # 一个通道\n");
}

TEST(a_spreadsheet_may_have_units_totals_and_chinese_headings)
{
    CHECK_ALIKE(
        "import m.csv --collective all_reduce --csv", "m.csv",
        "ranks,size,time\n4,1024,1500\n4,2048,2250\n",
        "Run 1;;\n;;\nRANKS;Size;Time\n-;KiB;ms\n4,0;1;1,5\n;;\n4,0;2;2,25\nTotal;3;3,75\n",
        "ranks,大小（字节）,耗时（毫秒）\n4，１０２４，１．５\n4,2048,2.25\n合计,3072,3.75\n",
        "ranks,size,\"time\n(ms)\",note\n4,1024,1.5,\"two\nlines\"\n4,2048,2.25,19\" rack\n",
        "ranks,size,time\n4,1024,1500\nranks,size,time\n4,2\u202f048,2 250\n");
}

TEST(what_a_tool_printed_may_stand_between_prompts)
{
    static const char *const OUTPUTS[] = {
        "{\"PORT\": {\"Ethernet0\": {\"mtu\": \"9100\"}}}\n",
        ("Switch 2 \"S-1\" # \"leaf\"\n[1] \"H-2\"[1] # \"a mlx5_0\" lid 2 4xNDR\n\n"
         "Ca 1 \"H-2\" # \"a mlx5_0\"\n[1] \"S-1\"[1] # lid 2 \"leaf\" lid 1 4xNDR\n")};
    for (size_t i = 0; i < G_N_ELEMENTS(OUTPUTS); i++) {
        g_autofree char *clean = g_strconcat("\n", OUTPUTS[i], NULL);
        g_autofree char *pasted = g_strconcat("[root@a ~]# x\n", OUTPUTS[i], "[root@a ~]# ", NULL);
        CHECK_ALIKE("import a.txt", "a.txt", clean, pasted);
    }
    CHECK_ALIKE("run job.yaml --csv --set 'jobs={a: null, b: {training: {workload: w.txt}}}'",
                "w.txt", WORKLOAD, "[root@a ~]# cat w.txt\n" WORKLOAD "[root@a ~]# ");
}

TEST(what_is_ambiguous_is_refused_with_its_cause)
{
    static const char *const CASES[][2] = {
        {INCAST "fabric: {rate: 400GB}", "'GB' could mean bits or bytes"},
        {INCAST "nic: {buffer: 1 Mb}", "'Mb' could mean bits or bytes"},
        {INCAST "nic: {latency: 0,5us}", "like 1500 or 1.5"},
        {INCAST "name: \xd6\xd0\n", "a.yaml:3:7: '\uFFFD\uFFFD' is not UTF-8"},
    };
    g_autoptr(Sandbox) box = sandbox_new();
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        sandbox_write(box, "a.yaml", CASES[i][0]);
        CHECK_RUNS(box, "run a.yaml", 2);
        CHECK_CONTAINS(box->err, CASES[i][1]);
    }
    sandbox_write(box, "m.csv", "\xb4\xf3,\xb1\xed\n1,2\n");
    CHECK_RUNS(box, "import m.csv", 2);
    CHECK_CONTAINS(box->err, "m.csv:1:1: '\uFFFD\uFFFD,\uFFFD\uFFFD' is not UTF-8");
    sandbox_write(box, "m.csv", "size,time (\xba\xc1\xc3\xeb)\n1,2\n");
    CHECK_RUNS(box, "import m.csv", 2);
    CHECK_CONTAINS(box->err, "m.csv:1:1: 'time (");
}

TEST(a_comment_in_gbk_stops_nothing)
{
#define GBK "\xd6\xd0\xce\xc4\xd5\x5c"
    CHECK_ALIKE("run a.yaml --csv", "a.yaml", INCAST, "# " GBK "\n" INCAST "description: " GBK);
    CHECK_ALIKE("run job.yaml --csv", "env.sh", "export NCCL_PROTO=LL\n",
                "# " GBK "\nexport NCCL_PROTO=LL # " GBK);
    CHECK_ALIKE("import m.csv --csv", "m.csv", "size,time\n1,2\n", GBK "\nsize,time\n1,2\n");
    CHECK_ALIKE("import a.sh", "a.sh", "#\nip link set e0 mtu 4200\n",
                "# " GBK "\nip link set e0 mtu 4200\n");
}

/* A Chinese character takes two columns, and an accent that follows its letter takes none. */
TEST(names_in_any_script_are_aligned)
{
    g_autoptr(Sandbox) box = sandbox_new();
    sandbox_write(box, "a.yaml",
                  "servers: {preset: host, count: 2}\njobs:\n"
                  "  训练任务: &a {pattern: incast, size: 1KB}\n  cafe\u0301: *a\n  abc: *a\n");
    CHECK_RUNS(box, "run a.yaml", 0);
    CHECK_CONTAINS(box->out, "\n训练任务  ");
    const char *size = strstr(box->out, "\n训练任务") + strlen("\n训练任务");
    g_autofree char *rest = g_strndup(size, strcspn(size, "K"));
    g_autofree char *accented = g_strconcat("\ncafe\u0301    ", rest, NULL);
    g_autofree char *plain = g_strconcat("\nabc     ", rest, NULL);
    CHECK_CONTAINS(box->out, accented);
    CHECK_CONTAINS(box->out, plain);
}
