/* One design of a study: its changes to the file, and the points of its sweep. */
#pragma once

#include "scenarios/import/server_files.h"
#include "scenarios/load/scenario.h"

typedef struct Design Design;

typedef struct {
    const char *name;     /* NULL if the study has no designs */
    const Value *changes; /* dotted keys to values, or NULL */
    const Value *base;    /* the file, without the keys that shape the study */
    const Value *sweep;   /* or NULL */
    const GArray *sets;   /* the command line's Assignments, which must outlive the design */
    ServerFiles *server_files;
    JobFiles *job_files;
} DesignSpec;

/* Lives in `arena`. NULL on failure. */
const Design *design_new(Arena *arena, const DesignSpec *spec, GError **error);

const char *design_name(const Design *self);
size_t design_point_count(const Design *self);

/* Whether `--set` decides this key, which has no stars. */
bool design_is_pinned(const Design *self, const KeyPath *key);

/* The caller frees it. NULL on failure. Safe to call from several threads. */
Scenario *design_scenario(const Design *self, size_t point, GError **error);
