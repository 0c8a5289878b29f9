#include "base/pool.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Under AddressSanitizer each allocation is a block of its own, so that overruns show.
#ifdef __SANITIZE_ADDRESS__
enum { LARGEST_SHARED = 0 };
#else
enum { LARGEST_SHARED = 4096 };
#endif
enum { SHARED_BLOCK_BYTES = 32768, ALIGNMENT = 16 };

typedef struct Block {
    struct Block *next;
    size_t bytes;
    _Alignas(ALIGNMENT) char data[];
} Block;

typedef struct Cleanup {
    struct Cleanup *next;
    void (*run)(void *);
    void *resource;
} Cleanup;

static _Noreturn void out_of_memory(Context *cx) {
    fail(cx, "out of memory; use a smaller model or less data, or a machine with more memory");
}

Pool *pool_new(Context *cx) {
    Pool *pool = malloc(sizeof *pool);
    if (!pool) out_of_memory(cx);
    *pool = (Pool){.cx = cx, .older = cx->newest_pool, .serial = cx->pools_made++};
    if (pool->older) pool->older->newer = pool;
    cx->newest_pool = pool;
    return pool;
}

static void unlist(Pool *pool) {
    if (pool->older) pool->older->newer = pool->newer;
    *(pool->newer ? &pool->newer->older : &pool->cx->newest_pool) = pool->older;
}

static void release(Pool *pool) {
    for (Cleanup *cleanup = pool->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->run(cleanup->resource);
    while (pool->blocks) {
        Block *block = pool->blocks;
        pool->blocks = block->next;
        pool->cx->pool_bytes -= block->bytes;
        free(block);
    }
    free(pool);
}

static void release_adopted(void *pool) {
    release(pool);
}

void pool_free(Pool *pool) {
    if (!pool) return;
    unlist(pool);
    release(pool);
}

void pool_adopt(Pool *pool, Pool *other) {
    pool_defer(pool, release_adopted, other);
    unlist(other);
}

void pools_free_since(Context *cx, uint64_t serial) {
    for (Pool *pool = cx->newest_pool, *older; pool && pool->serial >= serial; pool = older) {
        older = pool->older;
        pool_free(pool);
    }
}

static char *add_block(Pool *pool, size_t bytes) {
    Context *cx = pool->cx;
    if (cx->ceiling.bytes && cx->pool_bytes + bytes > cx->ceiling.bytes)
        fail(cx, "%s", cx->ceiling.refusal);
    Block *block = calloc(1, sizeof *block + bytes);
    if (!block) out_of_memory(cx);
    cx->pool_bytes += block->bytes = bytes;
    block->next = pool->blocks;
    pool->blocks = block;
    return block->data;
}

void *pool_alloc(Pool *pool, size_t count, size_t item_bytes) {
    if (item_bytes && count > SIZE_MAX / 2 / item_bytes) out_of_memory(pool->cx);
    size_t bytes = MAX(count * item_bytes, 1);
    if (bytes > LARGEST_SHARED) return add_block(pool, bytes);
    bytes = ROUND_UP(bytes, ALIGNMENT);
    if (bytes > pool->spare_bytes) {
        pool->spare = add_block(pool, SHARED_BLOCK_BYTES);
        pool->spare_bytes = SHARED_BLOCK_BYTES;
    }
    pool->spare += bytes;
    pool->spare_bytes -= bytes;
    return pool->spare - bytes;
}

void *pool_copy(Pool *pool, const void *data, size_t bytes) {
    void *copy = pool_alloc(pool, bytes, 1);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *pool_string(Pool *pool, const char *text) {
    return text ? pool_copy(pool, text, strlen(text) + 1) : NULL;
}

char *pool_format(Pool *pool, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    size_t bytes = (size_t)vsnprintf(NULL, 0, pattern, arguments) + 1;
    va_end(arguments);
    char *text = pool_alloc(pool, bytes, 1);
    va_start(arguments, pattern);
    vsnprintf(text, bytes, pattern, arguments);
    va_end(arguments);
    return text;
}

void pool_defer(Pool *pool, void (*cleanup)(void *), void *resource) {
    Cleanup *entry = NEW(pool, Cleanup);
    *entry = (Cleanup){pool->cleanups, cleanup, resource};
    pool->cleanups = entry;
}

void *vec_grow(Pool *pool, void *items, int count, int *capacity, size_t item_bytes) {
    if (count < *capacity) return items;
    if (count > INT_MAX / 2) out_of_memory(pool->cx);
    *capacity = MAX(2 * count, 2);
    void *grown = pool_alloc(pool, (size_t)*capacity, item_bytes);
    return count ? memcpy(grown, items, (size_t)count * item_bytes) : grown;
}
