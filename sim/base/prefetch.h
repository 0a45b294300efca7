/* Hints that memory is about to be used. */
#pragma once

#include <stddef.h>

enum {
    PREFETCH_STRIDE = 64
};

/* `address` may be NULL. GCC takes a function that only prefetches for one with no effect, and
 * drops the calls to it; the empty statement prevents that. */
static inline void prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

static inline void prefetch_bytes(const void *start, size_t size)
{
    for (size_t offset = 0; offset < size; offset += PREFETCH_STRIDE)
        prefetch((const char *)start + offset);
}
