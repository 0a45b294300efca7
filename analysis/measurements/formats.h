/* Finds the format of a file of measurements, and reads it. */
#pragma once

#include "analysis/measurements/measurement.h"

enum {
    LARGEST_MEASUREMENT_MIB = 256
};

bool measurements_recognise(const char *text);

/* Series, as measurements_load() gives them. `text` is as text_file_read() gives it. */
GPtrArray *measurements_parse(const char *path, const char *text, const SeriesHints *hints,
                              GError **error);
