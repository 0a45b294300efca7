/* Keeps a measurement of one type of fabric from being fitted to another in silence. */
#pragma once

#include "analysis/calibration/calibration.h"
#include "analysis/measurements/measurement.h"

/* The first design of the type that the measurements name, with a notice; NULL if that is the
 * study's first, or if there is none. The calibration owns the name. */
const char *fabric_choose_design(const Study *study, const GPtrArray *series,
                                 Calibration *calibration);

/* Warns if `scenario`, which repeats the series, crosses another type of fabric than it did. */
void fabric_check(const Series *series, const Scenario *scenario, Calibration *calibration);
