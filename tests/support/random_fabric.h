/* Seeded lossless fabrics with no faults, watchdog or lifetime. Some of them deadlock. */
#pragma once

#include <stdint.h>

/* A whole scenario, for simulate() or load_study(): a ring of switches with a few chords, under PFC
 * with a static or a dynamic threshold or under credits, and flows that take the shortest path or
 * go round the ring. The caller frees it. */
char *random_lossless_fabric(uint32_t seed);
