/* Lets a kernel record its operations and steps. */
#include "models/server/kernel_private.h"

void kernel_trace(Kernel *self, Track *operations)
{
    self->track = operations;
}

void kernel_list_all_strands(const Kernel *self, GPtrArray *runs)
{
    for (uint32_t channel = 0; channel < self->spec.schedule->channel_count; channel++)
        kernel_list_strands(self, channel, runs);
}

const Strand *strand_run_strand(const StrandRun *self)
{
    return self->strand;
}

void strand_run_trace(StrandRun *self, Track *steps)
{
    self->track = steps;
}

/* In the words of NCCL's primitives, where to copy is to store in the rank's own buffer. */
const char *step_name(const Step *step)
{
    static const char *const NAMES[][4] = {
        {"idle", "send", "copy", "copy send"},
        {"recv", "recv send", "recv copy", "recv copy send"},
        {"recv reduce", "recv reduce send", "recv reduce copy", "recv reduce copy send"}};
    return NAMES[step_reduces(step) ? 2 : step->sources.count > 0]
                [2 * (step->write.buffer != BUFFER_NONE) + (step->sinks.count > 0)];
}
