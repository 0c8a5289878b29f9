#include "base/writer.h"

#include <stdio.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "device data is written in host order");

// One spare byte keeps text terminated.
void write_reserve(Writer *out, size_t bytes) {
    if (out->size + bytes < out->capacity) return;
    out->capacity = MAX(2 * out->capacity, out->size + bytes + 256);
    uint8_t *grown = pool_alloc(out->pool, out->capacity, 1);
    out->data = out->size ? memcpy(grown, out->data, out->size) : grown;
}

void *write_zeros(Writer *out, size_t bytes) {
    write_reserve(out, bytes);
    out->size += bytes;
    return out->data + out->size - bytes;
}

void write_bytes(Writer *out, const void *data, size_t bytes) {
    if (bytes) memcpy(write_zeros(out, bytes), data, bytes);
}

void write_u32(Writer *out, uint32_t word) {
    write_bytes(out, &word, sizeof word);
}

void write_align(Writer *out, size_t alignment) {
    write_zeros(out, ROUND_UP(out->size, alignment) - out->size);
}

void write_text_list(Writer *out, const char *pattern, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, pattern, again);
    va_end(again);
    vsnprintf(write_zeros(out, length), length + 1, pattern, arguments);
}

void write_text(Writer *out, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    write_text_list(out, pattern, arguments);
    va_end(arguments);
}

const char *written_text(const Writer *out) {
    return out->data ? (const char *)out->data : "";
}

Bytes written_bytes(const Writer *out) {
    return (Bytes){out->data, out->size};
}

const char *with_commas(Pool *pool, int64_t count) {
    if (count < 1000) return pool_format(pool, "%d", (int)count);
    return pool_format(pool, "%s,%03d", with_commas(pool, count / 1000), (int)(count % 1000));
}
