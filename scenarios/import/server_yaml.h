/* Writes a server as a scenario fragment that overrules whatever of its preset would differ. */
#pragma once

#include "scenarios/import/server_sketch.h"

/* The caller frees it. */
char *server_yaml(const ServerSketch *sketch);
