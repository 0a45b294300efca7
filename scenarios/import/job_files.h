/* The files that jobs name as `env`, `graph` and `training.workload`. */
#pragma once

#include "scenarios/import/nccl_log.h"
#include "scenarios/import/simai_workload.h"
#include "scenarios/import/xml_tree.h"
#include "scenarios/load/value.h"

/* Reads each file once, so that one which changes or goes cannot upset a study that was checked.
 * Safe to use from several threads. */
typedef struct JobFiles JobFiles;

/* Either a log or a dump. */
typedef struct {
    const char *path;
    const NcclLog *log;
    const XmlElement *dump;
} GraphFile;

/* Lives in `arena`, and so does all that it reads. */
JobFiles *job_files_new(Arena *arena);

/* The scenario with each `env` file's variables in its place, and each `graph` and `workload` as an
 * absolute path. NULL on failure. */
const Value *job_files_resolve(JobFiles *self, Arena *arena, const Value *scenario, GError **error);

/* NULL on failure. */
const WorkloadFile *job_files_workload(JobFiles *self, const Value *name, GError **error);
const GraphFile *job_files_graph(JobFiles *self, const Value *name, GError **error);
