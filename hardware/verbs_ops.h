/* What the verbs module exports: reliable connections and RDMA writes, in our own types. */
#pragma once

#include "sim/base/error.h"
#include "sim/base/units.h"

enum {
    ANY_GID = -1
};

typedef struct {
    char device[64];
    char netdev[16]; /* empty if there is none */
    uint8_t number;
    bool active;
    bool infiniband;
    uint16_t lid;
    int gid_index; /* ANY_GID if none is usable */
    uint8_t gid[16];
    Bytes mtu;
    Bytes largest_message;
} RdmaPort;

/* All that a peer needs to reach a queue pair. */
typedef struct {
    uint32_t number;
    uint16_t lid;
    uint8_t gid[16];
} RdmaAddress;

typedef struct {
    Bytes mtu;
    uint8_t traffic_class;
    uint8_t service_level;
    uint8_t hop_limit;
    uint8_t timeout;
    uint8_t retry_count;
} RdmaPath;

typedef struct {
    uint64_t address;
    uint32_t local_key;
    uint32_t remote_key;
} RdmaRegion;

typedef struct {
    uint64_t id;
    const RdmaRegion *from;
    const RdmaRegion *to;
    Bytes from_offset;
    Bytes to_offset;
    Bytes bytes;
    bool has_immediate;
    uint32_t immediate;
} RdmaWrite;

typedef struct {
    uint64_t id;
    bool received; /* rather than sent */
    uint32_t immediate;
    const char *failure; /* NULL, or the cause and remedy */
} RdmaCompletion;

/* An open port, with one completion queue. It owns its regions and queue pairs. */
typedef struct RdmaContext RdmaContext;
typedef struct RdmaQueuePair RdmaQueuePair;

typedef struct {
    /* The RdmaPorts of every device that opens, each with that GID or else its best. */
    GArray *(*list_ports)(int gid_index);
    RdmaContext *(*open)(const RdmaPort *port, int64_t completions, GError **error);
    void (*close)(RdmaContext *self);
    bool (*register_memory)(RdmaContext *self, void *memory, Bytes bytes, RdmaRegion *region,
                            GError **error);
    /* With room for `depth` writes and as many receives. */
    RdmaQueuePair *(*add_queue_pair)(RdmaContext *self, uint32_t depth, RdmaAddress *address,
                                     GError **error);
    bool (*connect)(RdmaContext *self, RdmaQueuePair *queue_pair, const RdmaAddress *peer,
                    const RdmaPath *path, GError **error);
    bool (*write)(RdmaQueuePair *queue_pair, const RdmaWrite *write, GError **error);
    /* Makes room for one write with an immediate. */
    bool (*expect)(RdmaQueuePair *queue_pair, uint64_t id, GError **error);
    /* Returns how many it took, or -1. */
    int (*poll)(RdmaContext *self, RdmaCompletion *completions, int most, GError **error);
} VerbsOps;

extern const VerbsOps VERBS_OPS;
