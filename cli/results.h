/* Prints a study's results, for `run` and `show`. */
#pragma once

#include <stdio.h>

#include "analysis/store/store.h"
#include "cli/command.h"
#include "scenarios/load/study.h"

/* In the format that the options ask for. `announced` is a topology that has been printed already,
 * or NULL; `compared` says that a comparison follows. */
void results_print(const StudyRecord *study, const GPtrArray *runs, const Options *options,
                   const char *announced, bool compared);

/* Where a remark goes: beside a table on standard output, but never inside JSON or CSV. */
FILE *results_remark_stream(const Options *options);

/* Holds all the runs, in order, against `expect`. Returns the exit status. */
int results_judge(const Study *study, const GPtrArray *runs, FILE *remarks);
