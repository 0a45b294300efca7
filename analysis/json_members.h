/* Numbers, text and records as JSON, with their nulls. */
#pragma once

#include <json-glib/json-glib.h>

#include "sim/base/record.h"

/* Members of the open object. */
void json_put_integer(JsonBuilder *builder, const char *name, int64_t value);
void json_put_real(JsonBuilder *builder, const char *name, double value);
void json_put_text(JsonBuilder *builder, const char *name, const char *text);
void json_put_embedded(JsonBuilder *builder, const char *name, const char *json);
void json_put_fields(JsonBuilder *builder, const Field *fields, const void *record);
void json_put_records(JsonBuilder *builder, const char *name, const Field *fields, GArray *records);
void json_begin_list(JsonBuilder *builder, const char *name);

/* An object, as the next element or as the member just named. */
void json_add_record(JsonBuilder *builder, const Field *fields, const void *record);
