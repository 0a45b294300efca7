/* Tells a study that a process is still working on from one that was cut short. */
#pragma once

#include "analysis/store/database.h"

/* False if another process holds the study. A claim lasts until the database is closed or the
 * process ends, however it ends. */
bool claim_study(Database *database, int64_t study);
