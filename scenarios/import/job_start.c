#include "scenarios/import/job_start.h"

#include "scenarios/import/config_file.h"

#define PREFIXES "^(?:(?:sudo|env|exec|time|nohup|-\\S+|\\w+=\\S*) )*+"
#define LAUNCHER "(?:\\S*/)?(?:srun|mpirun|mpiexec|torchrun|deepspeed|accelerate) "
#define CONTAINER "(?:docker|podman|nerdctl) (?:run|exec) "

JobStart job_start_of(const GArray *command)
{
    static const char UTILITIES[] =
        "export declare typeset readonly local unset set source . echo printf exit return wait cd "
        "date sleep rm mv cp mkdir touch cat tee grep ls [ [[ test true : module conda ulimit";
    if (word_is_one_of(g_array_index(command, ShellToken, 0).text, UTILITIES))
        return (JobStart){STARTS_NOTHING};
    g_autoptr(GString) line = g_string_new(NULL);
    bool is_known = true;
    for (guint i = 0; i < command->len; i++) {
        const ShellToken *word = &g_array_index(command, ShellToken, i);
        g_string_append_printf(line, "%s ", word->text);
        is_known &= !word->needs_shell;
    }
    g_strdelimit(line->str, "\n", ' ');
    if (text_has_line(line->str, PREFIXES CONTAINER))
        return (JobStart){STARTS_RANKS, "a container gets only the variables named with -e",
                          is_known && !text_has_line(line->str, "--env-(file|host)")};
    if (text_has_line(line->str, PREFIXES "srun .*--export[= ](?!ALL)"))
        return (JobStart){STARTS_RANKS, "srun passes on only what --export names", is_known};
    /* Under a batch system, Open MPI may pass everything on. */
    if (text_has_line(line->str,
                      PREFIXES "(?:\\S*/)?mpirun (?=(?:.* )?-x )(?:.* )?--?(H|host|hostfile) "))
        return (JobStart){STARTS_RANKS, "Open MPI gives other hosts only what -x names"};
    if (text_has_line(line->str, PREFIXES LAUNCHER))
        return (JobStart){STARTS_RANKS};
    bool is_program =
        text_has_line(line->str, PREFIXES "(?:(?:python[\\d.]*|bash|sh|eval|sbatch) |[^ =]*[/$])");
    return (JobStart){is_program ? STARTS_PROGRAM : STARTS_UNKNOWN};
}
