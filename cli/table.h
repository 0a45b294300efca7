/* Rows of cells, printed aligned or as CSV. Cells name their column, which appears on first use. */
#pragma once

#include "cli/command.h"
#include "sim/base/record.h"

typedef struct Table Table;

typedef enum {
    CELL_TEXT,
    CELL_NUMBER,
} CellKind;

Table *table_new(void);
void table_free(Table *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

void table_add_row(Table *self);

/* Sets a cell of the last row. */
void table_put(Table *self, const char *column, CellKind kind, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* A cell for each field, at full precision. */
void table_put_record(Table *self, const Field *fields, const void *record);

/* As CSV, or else aligned. A table with no rows prints nothing. */
void table_print(const Table *self, OutputFormat format);
