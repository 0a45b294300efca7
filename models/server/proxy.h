/* NCCL's CPU proxies, which carry a connection over the network as two FIFOs in series.
 *
 * The receiver offers each free slot with a clear-to-send (CTS), a small RDMA write against the
 * flow of the data. The sender posts a slice once it has both the slice and a CTS, and frees its
 * own slot when the write is acknowledged. */
#pragma once

#include "models/nic/queue_pair.h"
#include "models/server/fifo.h"

typedef struct {
    QueuePair *queue_pair;
    Fifo *fifo;      /* which the GPU writes at the sender, and reads at the receiver */
    SimTime latency; /* to notice anything */
    EventTarget on_failure;
} ProxySpec;

typedef struct ReceiveProxy ReceiveProxy;

/* Both live in `arena`. */
void send_proxy_start(Arena *arena, const ProxySpec *spec);
ReceiveProxy *receive_proxy_start(Arena *arena, const ProxySpec *spec);

/* The rank has launched an operation in which `slices` more will come. */
void receive_proxy_expect(ReceiveProxy *self, int64_t slices, SimTime now);
