// Writes and reads model.wick. See docs/wick-format.md.
#pragma once

#include "plan/plan.h"
#include "wick_format.h"

// `stored` is the quantised program from before lowering, and `name` as given to emit_c().
Bytes emit_wick_file(Pool *pool, const Plan *plan, const Program *stored, const char *name);

// What the host reads back. It refers to the file's bytes.
typedef struct {
    Target target;
    const char *name;
    const wick_file_header *device_part; // null if it is of another version
    const struct json_t *record;         // the debug record
    const char *text;
    Bytes blob;
} WickFile;

WickFile wick_file_read(Pool *pool, Bytes file); // fails unless the file is whole

// The stored program, with its ports and its source's path and hash. The caller frees it.
Program *wick_file_program(Context *cx, const WickFile *file);

// The host's part starts with this. The record, the text and the blob follow, each aligned.
enum { HOST_MAGIC = 0x48505247, HOST_VERSION = 1 }; // "GRPH"
typedef struct {
    uint32_t magic, version;
    uint32_t checksum;                 // of all that follows it
    uint32_t record_bytes, text_bytes; // each with a zero byte at its end
    uint32_t blob_bytes;
} HostHeader;

// Of what follows a header's checksum, up to `bytes` from the header's start. It equals
// wick_crc32(), which is made to be small and not quick.
uint32_t checksum_after(const uint32_t *checksum, const void *header, size_t bytes);
