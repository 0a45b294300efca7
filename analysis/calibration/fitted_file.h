/* The file that a calibration leaves, for a scenario to `include`. */
#pragma once

#include "analysis/calibration/calibration.h"

/* The caller frees it. */
char *fitted_file_text(const Calibration *calibration, const char *scenario_path);
