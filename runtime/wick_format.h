/* The device's part of a .wick file. Numbers are little-endian, offsets count from the start of
 * the file, and names end with a zero byte. See docs/wick-format.md. */
#ifndef WICK_FORMAT_H
#define WICK_FORMAT_H

#include "wick_steps.h"

enum { WICK_MAGIC = 0x4b434957 /* "WICK" */, WICK_FORMAT_VERSION = 1 };
enum { WICK_FILE_ALIGN = 16, WICK_MAX_KERNELS = 64, WICK_MAX_RANK = 8 };
enum { WICK_MAX_CALLS = 1 << 22 }; /* of a method: a load checks each, however short the loop */

/* What a program needs of the core. */
enum { WICK_NEEDS_UNALIGNED = 1, WICK_NEEDS_DSP = 2, WICK_NEEDS_HELIUM = 4 };

typedef struct {
    uint32_t offset, count;
} wick_file_list;

/* The first four fields keep their meaning in every version. */
typedef struct {
    uint32_t magic, version;
    uint32_t checksum; /* of the device's part from `bytes` on */
    uint32_t bytes;    /* of the device's part */
    uint32_t needs;
    uint32_t memory_align, stack_bytes;
    uint32_t memory_bytes[WICK_MEMORIES];
    uint32_t constants;           /* where the memory WICK_CONSTANTS lies */
    wick_file_list kernels;       /* offsets of names */
    wick_file_list layers;        /* wick_file_layer */
    wick_file_list methods;       /* wick_file_method */
    wick_file_list initial_state; /* words */
} wick_file_header;

typedef struct {
    uint32_t kernel, params, constants;
    uint32_t scratch; /* an address */
} wick_file_layer;

typedef struct {
    uint32_t name, calls;
    wick_file_list schedule;        /* words */
    wick_file_list inputs, outputs; /* wick_port */
} wick_file_method;

/* real = scale * (code - zero_point) */
typedef struct {
    uint32_t name;
    uint32_t offset, bytes; /* in the arena */
    uint32_t type, rank, shape[WICK_MAX_RANK];
    float scale;
    int32_t zero_point;
} wick_port;

uint32_t wick_crc32(const void *data, size_t bytes); /* as in ZIP and PNG */

static inline uint32_t wick_file_checksum(const wick_file_header *file) {
    return wick_crc32(&file->bytes, file->bytes - offsetof(wick_file_header, bytes));
}

static inline const void *wick_file_at(const wick_file_header *file, uint32_t offset) {
    return (const char *)file + offset;
}

#endif
