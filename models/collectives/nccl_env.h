/* The NCCL_* variables of a job, read as the library reads them. */
#pragma once

#include "models/collectives/operation.h"
#include "sim/base/error.h"

typedef struct {
    unsigned algorithms[COLLECTIVE_COUNT]; /* bit n: Algorithm n is allowed */
    unsigned protocols[COLLECTIVE_COUNT];
} NcclEnv;

NcclEnv nccl_env_defaults(void);

/* Fails where NCCL would. If the variable has no effect, `remark` says why; the caller frees it. */
bool nccl_env_set(NcclEnv *self, const char *name, const char *value, char **remark,
                  GError **error);

/* On failure `culprit` is the variable that leaves nothing to choose. */
bool nccl_env_choose(const NcclEnv *self, Collective collective, Algorithm *algorithm,
                     Protocol *protocol, const char **culprit, GError **error);
