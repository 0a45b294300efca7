#include "models/port/packet.h"

enum {
    PACKETS_PER_BLOCK = 1024
};

Packet *packet_pool_grow(PacketPool *self)
{
    Packet *block = arena_array(self->arena, Packet, PACKETS_PER_BLOCK);
    for (int i = PACKETS_PER_BLOCK - 1; i >= 0; i--)
        packet_free(self, &block[i]);
    return block;
}
