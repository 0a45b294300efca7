#include "sim/base/arena.h"

#include <pthread.h>
#include <string.h>

enum {
    CACHE_LINE = 64
};

/* AddressSanitizer sees overruns only between separate allocations. */
#ifdef __SANITIZE_ADDRESS__
enum {
    BLOCK_SIZE = 0
};
#else
enum {
    BLOCK_SIZE = 64 * 1024
};
#endif

typedef struct {
    void *object;
    GDestroyNotify destroy;
} Possession;

struct Arena {
    pthread_mutex_t lock;
    GArray *possessions;
    char *block;
    size_t used;
};

Arena *arena_new(void)
{
    Arena *self = g_new0(Arena, 1);
    pthread_mutex_init(&self->lock, NULL);
    self->possessions = g_array_new(FALSE, FALSE, sizeof(Possession));
    return self;
}

void arena_free(Arena *self)
{
    if (!self)
        return;
    for (guint i = self->possessions->len; i-- > 0;) {
        Possession *possession = &g_array_index(self->possessions, Possession, i);
        possession->destroy(possession->object);
    }
    g_array_unref(self->possessions);
    pthread_mutex_destroy(&self->lock);
    g_free(self);
}

static void *keep(Arena *self, void *object, GDestroyNotify destroy)
{
    Possession possession = {object, destroy};
    g_array_append_val(self->possessions, possession);
    return object;
}

void *arena_adopt(Arena *self, void *object, GDestroyNotify destroy)
{
    pthread_mutex_lock(&self->lock);
    keep(self, object, destroy);
    pthread_mutex_unlock(&self->lock);
    return object;
}

static char *new_block(size_t size)
{
    return g_aligned_alloc0(1, MAX(size, 1), CACHE_LINE);
}

void *arena_allocate(Arena *self, size_t size, size_t alignment)
{
    if (size + 1 > BLOCK_SIZE / 8)
        return arena_adopt(self, new_block(size), g_aligned_free);
    pthread_mutex_lock(&self->lock);
    size_t start = (self->used + alignment - 1) & ~(alignment - 1);
    if (!self->block || start + size > BLOCK_SIZE) {
        self->block = keep(self, new_block(BLOCK_SIZE), g_aligned_free);
        start = 0;
    }
    self->used = start + size;
    char *memory = self->block + start;
    pthread_mutex_unlock(&self->lock);
    return memory;
}

char *arena_text(Arena *self, const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(arena_allocate(self, size, 1), text, size);
}

char *arena_printf(Arena *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_adopt(self, text, g_free);
}

GArray *arena_new_array(Arena *self, size_t element_size)
{
    GArray *array = g_array_new(FALSE, TRUE, (guint)element_size);
    return arena_adopt(self, array, (GDestroyNotify)g_array_unref);
}
