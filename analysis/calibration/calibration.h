/* What a calibration found. Each search adds its values and rows; the command prints and writes. */
#pragma once

#include "analysis/calibration/parameter.h"

typedef struct {
    const Parameter *parameter;
    const char *preset;
    double before, after;
    const char *left_alone; /* why, as in "it does not affect these runs"; NULL if it was fitted */
    const char *remark;     /* on a fitted value, or NULL */
} FittedValue;

typedef struct {
    const char *source;   /* the measurement's name */
    const char *quantity; /* "time_us", or a counter's name */
    const char *subject;  /* such as a flow or a job, or NULL */
    int64_t size_bytes;   /* 0 if it has none */
    double measured, before, after;
    bool held_out; /* the fit did not see it */
    bool is_counter;
} FitRow;

typedef struct {
    Arena *arena;            /* owns everything here; put texts in it */
    GArray *values;          /* FittedValue */
    GArray *rows;            /* FitRow */
    GPtrArray *scales;       /* a line per measurement: its name, and what ran on how much */
    GPtrArray *notices;      /* sentences */
    GPtrArray *warnings;     /* sentences, on why the values may be wrong although they fit */
    GPtrArray *suspects;     /* sentences, on misconfigurations that would explain the data */
    const char *fabric_type; /* to which the values are limited, or NULL */
    bool unexplained;        /* no plausible parameters explain the data */
} Calibration;

/* Medians of |simulated / measured - 1|. NAN where there are no rows. */
typedef struct {
    size_t rows;
    double before, after;
} FitError;

Calibration *calibration_new(void);
void calibration_free(Calibration *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Calibration, calibration_free)

/* With `before` and `after` as the scenario has it. The pointer holds until the next is added. */
FittedValue *calibration_add_value(Calibration *self, const Parameter *parameter,
                                   const Scenario *scenario);

/* Copies the row's texts. */
void calibration_add_row(Calibration *self, FitRow row);

/* Adds a line to one of the calibration's lists, unless it is there already. */
void calibration_say(Calibration *self, GPtrArray *list, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

size_t calibration_fitted_count(const Calibration *self);

/* Over the rows of times that were, or were not, held out. */
FitError calibration_error(const Calibration *self, bool held_out);

/* Over an incast's counters. Its time alone hides a wrong threshold, since the port stays busy. */
FitError calibration_counter_error(const Calibration *self);

/* A sentence on each of those three that has rows. The caller frees the array. */
GPtrArray *calibration_describe_errors(const Calibration *self);
