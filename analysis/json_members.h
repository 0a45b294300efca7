/* Numbers, text and records as JSON, with their nulls. */
#pragma once

#include <json-glib/json-glib.h>

#include "sim/base/record.h"

/* A builder with an object begun. */
JsonBuilder *json_begin(void);

/* Ends that object. The text is valid JSON whatever bytes went in. The caller frees it. */
GString *json_end(JsonBuilder *builder, bool pretty);

/* The same text, of any node. */
GString *json_format(JsonNode *node, bool pretty);

/* Members of the open object. */
void json_put_flag(JsonBuilder *builder, const char *name, bool value);
void json_put_integer(JsonBuilder *builder, const char *name, int64_t value);
void json_put_real(JsonBuilder *builder, const char *name, double value);
void json_put_text(JsonBuilder *builder, const char *name, const char *text);
void json_put_embedded(JsonBuilder *builder, const char *name, const char *json);
void json_put_texts(JsonBuilder *builder, const char *name, const GPtrArray *texts);
void json_put_words(JsonBuilder *builder, const char *name, const char *const *words);
void json_put_fields(JsonBuilder *builder, const Field *fields, const void *record);
void json_put_record(JsonBuilder *builder, const char *name, const Field *fields,
                     const void *record);
void json_put_records(JsonBuilder *builder, const char *name, const Field *fields, GArray *records);

/* Members that the caller fills and ends. */
void json_begin_list(JsonBuilder *builder, const char *name);
void json_begin_map(JsonBuilder *builder, const char *name);

/* An object, as the next element of the open list. */
void json_add_record(JsonBuilder *builder, const Field *fields, const void *record);
