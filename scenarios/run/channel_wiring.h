/* Builds a collective's connections out of FIFOs, buses, queue pairs and proxies. */
#pragma once

#include "models/collectives/connections.h"
#include "models/server/kernel.h"
#include "scenarios/run/job.h"

typedef struct {
    Endpoint sender;
    Endpoint receiver;
} ConnectionEnds;

/* One communicator of a job. */
typedef struct {
    Job *job;
    const JobPlan *plan;
    JobPart *parts; /* by its own ranks */
    uint32_t number;
} JobGroup;

/* A failure of the connection's queue pairs fails the job. */
ConnectionEnds wire_connection(const JobGroup *group, Fabric *fabric, const Connection *connection);
