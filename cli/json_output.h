/* Results as JSON. */
#pragma once

#include "analysis/json_members.h"
#include "analysis/store/store.h"

/* A builder with an object begun. json_print() ends it. */
JsonBuilder *json_begin(void);
void json_print(JsonBuilder *builder);

/* The document of `run --json` and `show --json`. */
void json_print_study(const StudyRecord *study, const GPtrArray *runs, bool with_ports);
