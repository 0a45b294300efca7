/* Means over seeds, with Student's t at 95% confidence; and other sums over lists of numbers. */
#pragma once

#include <glib.h>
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

/* a less b, with Welch's interval; for two samples or more each. */
Estimate estimate_difference(Estimate a, Estimate b);

/* For sorting: -1, 0 or 1. */
static inline int compare_reals(double a, double b)
{
    return (a > b) - (a < b);
}

/* Both take an array of doubles, and sort it. The median of none is NaN. */
void sort_reals(GArray *numbers);
double median_of(GArray *numbers);

double dot_product(const double *a, const double *b, size_t count);
