/* Prefetches a server's NICs, packets and queue pairs before a busy window: see
 * models/port/warm_up.h. */
#pragma once

#include "models/nic/nic.h"

/* Once its port is set up. */
void nic_attach_warm_up(Nic *nic);
