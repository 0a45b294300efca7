/* Times as linear functions of latencies and inverse rates, which is cheap to minimise on.
 *
 * A coordinate is a knob's latency, or its inverse rate, in units of a typical value. */
#pragma once

#include "analysis/calibration/knobs.h"

typedef struct {
    double at[KNOB_COUNT];
} Point;

typedef struct {
    double measured_us;
    double simulated_us; /* at the centre */
    Point slope_us;
} SurrogateRow;

typedef struct {
    SurrogateRow *rows;
    size_t count;
    Point centre;
    Point home;      /* where a knob stays if it is not fitted */
    Point low, high; /* the bounds, within the trust region */
} Surrogate;

/* Of one row. It grows as the square of a small error, but hardly at all with a large one, so
 * that a few slow rows cannot dominate. */
double row_loss(double simulated_us, double measured_us);

/* Minus twice the log-likelihood, but for a constant; lower is better. */
double fit_score(double loss, size_t rows);

/* What fitting these knobs to that point adds to the score. */
double surrogate_charge(const Surrogate *self, KnobSet fitted, const Point *point);

/* Minimises the loss over `fitted`, and returns it. */
double surrogate_minimise(const Surrogate *self, KnobSet fitted, Point *best);

/* The candidates that the rows determine; if `sparing`, only those that also earn their charge. */
KnobSet surrogate_select(const Surrogate *self, KnobSet candidates, bool sparing);

/* How far the rows' logarithms move per unit of the knob, beyond what `others` can imitate. */
double surrogate_leverage(const Surrogate *self, size_t knob, KnobSet others);

bool surrogate_determines(const Surrogate *self, size_t knob, KnobSet others);
