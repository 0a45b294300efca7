/* Means over seeds, with Student's t at 95% confidence. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double mean;   /* NaN if any sample is */
    double margin; /* half the confidence interval; NaN for a single sample */
    size_t count;
} Estimate;

Estimate estimate_of(const double *samples, size_t count);

/* The two-sided 95% point. */
double student_t(size_t degrees_of_freedom);

/* Welch's test, for two samples or more each. */
bool estimates_differ(Estimate a, Estimate b);
