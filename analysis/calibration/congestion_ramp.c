#include "analysis/calibration/congestion_ramp.h"

#include <math.h>

enum {
    THRESHOLD_STEPS = 60,
    PMAX_STEPS = 14,
};

/* With more marks than this, the senders of any larger burst slow down before they finish. */
static const double OPEN_LOOP_SHARE = 0.4;

/* The queue rises and falls evenly, so the share is the mean of the ramp from 0 to the peak. */
static double marked_share(const Dials *dials, double peak)
{
    double kmin = dials->at[DIAL_KMIN];
    double kmax = dials->at[DIAL_KMAX];
    double climbed = CLAMP(peak, kmin, kmax) - kmin;
    return (dials->at[DIAL_PMAX] * climbed * climbed / (2 * (kmax - kmin)) + MAX(peak - kmax, 0)) /
           peak;
}

static double loss_of(const IncastSearch *bursts, Bytes path_mtu, const Dials *dials)
{
    double loss = 0;
    for (const Incast *burst = bursts->incasts; burst < bursts->incasts + bursts->count; burst++) {
        double marks = burst->measured.of[SIGNAL_MARKS];
        double packets = burst->bytes / (double)path_mtu;
        if (!isfinite(marks) || !(burst->peak_queue > 0))
            continue;
        if (burst->measured.of[SIGNAL_PAUSES] > 0)
            break;
        double expected = packets * marked_share(dials, burst->peak_queue);
        loss += fabs(signal_score(SIGNAL_MARKS, expected) - signal_score(SIGNAL_MARKS, marks));
        if (marks > OPEN_LOOP_SHARE * packets)
            break;
    }
    return loss;
}

static double on_grid(IncastDial dial, int step, int steps)
{
    return DIALS[dial].least * pow(DIALS[dial].most / DIALS[dial].least, (double)step / steps);
}

Dials ramp_guess(const IncastSearch *bursts, Bytes path_mtu, Dials dials, bool frees_pmax)
{
    Dials best = dials;
    double least = INFINITY;
    for (int p = 0; p <= (frees_pmax ? PMAX_STEPS : 0); p++) {
        if (frees_pmax)
            dials.at[DIAL_PMAX] = on_grid(DIAL_PMAX, p, PMAX_STEPS);
        for (int i = 0; i < THRESHOLD_STEPS * THRESHOLD_STEPS; i++) {
            dials.at[DIAL_KMIN] = on_grid(DIAL_KMIN, i % THRESHOLD_STEPS, THRESHOLD_STEPS);
            dials.at[DIAL_KMAX] = on_grid(DIAL_KMAX, i / THRESHOLD_STEPS, THRESHOLD_STEPS);
            if (dials.at[DIAL_KMIN] >= dials.at[DIAL_KMAX])
                continue;
            double loss = loss_of(bursts, path_mtu, &dials);
            if (loss < least) {
                least = loss;
                best = dials;
            }
        }
    }
    return best;
}
