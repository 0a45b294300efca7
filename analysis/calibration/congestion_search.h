/* Minimises a noisy, stepped response, on a smooth model of it that is drawn through distant
 * points.
 */
#pragma once

#include "analysis/calibration/congestion_incast.h"

typedef enum {
    DIAL_KMIN,
    DIAL_KMAX,
    DIAL_PMAX,
    DIAL_XOFF,
    DIAL_INCREASE_PERIOD,
    DIAL_ADDITIVE_STEP,
    DIAL_HYPER_STEP,
    DIAL_COUNT,
} Dial;

extern const Parameter DIALS[DIAL_COUNT];

typedef unsigned DialSet;
#define DIAL_BIT(dial) (1U << (dial))

typedef struct {
    double at[DIAL_COUNT]; /* in the settings' units; NAN leaves the scenario's word */
} Dials;

typedef struct {
    const Bench *bench;
    const Incast *incasts;
    size_t count;
    const char *stage; /* for the progress line */
    unsigned seeds;    /* over which each point is averaged; the same ones at every point */
} IncastSearch;

typedef struct {
    Dials dials;
    double loss; /* about 1 for each figure that is off by its deviation */
} Estimate;

/* A fall in the loss that chance does not explain. */
#define SIGNIFICANT_LOSS 9.0

/* One for each incast. The caller frees them. */
Signals *search_simulate(const IncastSearch *self, const Dials *dials);

Estimate search_assess(const IncastSearch *self, const Dials *dials);

/* Tries each dial across its bounds, which finds a way off a plateau. */
Estimate search_scan(const IncastSearch *self, Estimate start, DialSet dials);

Estimate search_descend(const IncastSearch *self, Estimate start, DialSet dials);

/* Those of `dials` for which a value half as large again, or a third smaller, would show beyond
 * chance and beyond what the others can imitate. */
DialSet search_determined(const IncastSearch *self, const Estimate *best, DialSet dials);

/* Whether the loss is about what chance and the assumed errors leave. */
bool search_explains(const IncastSearch *self, const Estimate *estimate);
