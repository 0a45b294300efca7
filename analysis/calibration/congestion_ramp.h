/* A first guess at the ECN ramp in closed form, since the search finds only a near minimum. */
#pragma once

#include "analysis/calibration/congestion_search.h"

/* `dials` with the thresholds, and if `frees_pmax` also pmax, that best give the bursts' marks. */
Dials ramp_guess(const IncastSearch *bursts, Bytes path_mtu, Dials dials, bool frees_pmax);
