/* The file that a calibration leaves, for a scenario to `include`. */
#pragma once

#include "analysis/calibration/calibration.h"

/* The caller frees it. */
char *fitted_file_text(const Calibration *calibration, const char *scenario_path);

/* Writes it whole, or leaves what was there. */
bool fitted_file_write(const Calibration *calibration, const char *scenario_path, const char *path,
                       GError **error);
