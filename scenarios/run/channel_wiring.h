/* Builds a collective's connections out of FIFOs, buses, queue pairs and proxies. */
#pragma once

#include "models/collectives/connections.h"
#include "models/server/kernel.h"
#include "scenarios/run/job.h"

typedef struct {
    Endpoint sender;
    Endpoint receiver;
} ConnectionEnds;

/* A failure of the connection's queue pairs fails the job. */
ConnectionEnds wire_connection(Job *job, Fabric *fabric, const Connection *connection);
