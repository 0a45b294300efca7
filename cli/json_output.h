/* Results as JSON. */
#pragma once

#include <json-glib/json-glib.h>

#include "analysis/store.h"

/* A builder with an object begun. json_print() ends it. */
JsonBuilder *json_begin(void);
void json_print(JsonBuilder *builder);

/* Members of the open object. */
void json_put_integer(JsonBuilder *builder, const char *name, int64_t value);
void json_put_text(JsonBuilder *builder, const char *name, const char *text);
void json_put_embedded(JsonBuilder *builder, const char *name, const char *json);
void json_put_fields(JsonBuilder *builder, const Field *fields, const void *record);
void json_put_records(JsonBuilder *builder, const char *name, const Field *fields, GArray *records);
void json_begin_list(JsonBuilder *builder, const char *name);

/* The document of `run --json` and `show --json`. */
void json_print_study(const StudyRecord *study, const GPtrArray *runs, bool with_ports);
