/* Whether this host has the memory for a rank's part of a run. */
#pragma once

#include "hardware/plan.h"

bool memory_check_locked(const ReplayPlan *plan, GError **error);

/* For all ranks of its server. The kernel would grant too much, and kill a rank that used it. */
bool memory_check_present(const ReplayPlan *plan, GError **error);
