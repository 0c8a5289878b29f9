// Builds up text or binary data in a pool. Start one as `Writer out = {pool}`.
#pragma once

#include <stdarg.h>

#include "base/pool.h"

typedef struct {
    Pool *pool;
    uint8_t *data;
    size_t size, capacity;
} Writer;

void write_reserve(Writer *out, size_t bytes); // spares the copies that growing leaves behind
void *write_zeros(Writer *out, size_t bytes);  // the result is valid until the next write
void write_bytes(Writer *out, const void *data, size_t bytes);
void write_u32(Writer *out, uint32_t word);
void write_align(Writer *out, size_t alignment);
void write_text(Writer *out, const char *pattern, ...) PRINTF_LIKE(2);
void write_text_list(Writer *out, const char *pattern, va_list arguments);

const char *written_text(const Writer *out);
Bytes written_bytes(const Writer *out);

const char *with_commas(Pool *pool, int64_t count); // "12,345"
