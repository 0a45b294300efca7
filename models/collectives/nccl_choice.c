/* Chooses an operation's algorithm and protocol as NCCL would. */
#include <math.h>

#include "models/collectives/nccl_env.h"
#include "models/collectives/tuning.h"

static bool is_allowed(const NcclEnv *env, const Communicator *communicator,
                       const Operation *operation)
{
    Collective collective = operation->collective;
    /* Naming the protocols at all skips NCCL's test of whether LL128 is safe. */
    bool safe = operation->protocol != PROTOCOL_LL128 || env->protocols_given[collective] ||
                tuning_trusts_ll128(communicator);
    return safe && (env->algorithms[collective] >> operation->algorithm & 1) &&
           (env->protocols[collective] >> operation->protocol & 1) &&
           (env->nvls || (operation->algorithm != ALGORITHM_NVLS &&
                          operation->algorithm != ALGORITHM_NVLS_TREE));
}

static uint32_t threads_for(const NcclEnv *env, const Communicator *communicator,
                            const Operation *operation)
{
    if (env->threads != SETTING_WORD)
        return (uint32_t)env->threads;
    bool slow_ring = operation->algorithm == ALGORITHM_RING &&
                     operation->protocol == PROTOCOL_SIMPLE &&
                     communicator->ring.channel_count * communicator->ring.intra_GBps <= 12;
    return slow_ring ? 256 : 512;
}

static bool refuse_choice(const NcclEnv *env, Collective collective, GError **error)
{
    unsigned allowed = env->algorithms[collective];
    const char *reason = "NCCL_PROTO allows no protocol for it; allow Simple";
    if (!(allowed >> ALGORITHM_RING & 1))
        reason = "PAT is not modelled, and CollNet runs all_reduce on several servers of up to 8 "
                 "GPUs, with NCCL_COLLNET_ENABLE=1 and switches that have SHARP; allow Ring";
    if (!(allowed >> ALGORITHM_RING & 1) &&
        allowed & (1U << ALGORITHM_NVLS | 1U << ALGORITHM_NVLS_TREE))
        reason = "NVLS (on one server) and NVLSTree (all_reduce on several) need Simple, "
                 "NCCL_NVLS_ENABLE, and "
                 "at least three Hopper or later GPUs on an NVSwitch; allow Ring";
    if (!(allowed >> ALGORITHM_RING & 1) && allowed >> ALGORITHM_TREE & 1 &&
        collective != COLLECTIVE_ALL_REDUCE)
        reason = "Tree runs only all_reduce; write 'allreduce:tree', or allow Ring";
    return fail_input(error, "NCCL_ALGO and NCCL_PROTO leave %s nothing to run: %s",
                      COLLECTIVE_NAMES[collective], reason);
}

bool nccl_choose(const NcclEnv *env, const Communicator *communicator, Operation *operation,
                 GError **error)
{
    for (Protocol protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
        operation->fifo_bytes[protocol] = env->fifo_bytes[protocol];
    operation->algorithm = ALGORITHM_POINT_TO_POINT;
    operation->protocol = PROTOCOL_SIMPLE;
    bool tuned = !collective_is_point_to_point(operation->collective);
    double best_us = INFINITY;
    Operation trial = *operation;
    for (trial.algorithm = 0; tuned && trial.algorithm <= ALGORITHM_COLLNET_CHAIN;
         trial.algorithm++) {
        for (trial.protocol = 0; trial.protocol < PROTOCOL_COUNT; trial.protocol++) {
            double estimate_us = tuning_estimate_us(communicator, &trial);
            if (estimate_us < best_us && is_allowed(env, communicator, &trial)) {
                best_us = estimate_us;
                *operation = trial;
            }
        }
    }
    operation->threads = threads_for(env, communicator, operation);
    return !tuned || isfinite(best_us) || refuse_choice(env, operation->collective, error);
}
