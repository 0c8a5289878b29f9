#include <string.h>
#include <zlib.h>

#include "emit/c.h"
#include "emit/wick_file.h"
#include "formats/json.h"
#include "ir/text.h"

static _Noreturn void fail_damaged(Context *cx, const char *cause) {
    fail(cx, "the .wick file is damaged: %s; copy or compile it again", cause);
}

uint32_t checksum_after(const uint32_t *checksum, const void *header, size_t bytes) {
    const uint8_t *start = (const uint8_t *)(checksum + 1), *end = (const uint8_t *)header + bytes;
    return (uint32_t)crc32_z(0, start, (size_t)(end - start));
}

// Takes the next aligned section off the front.
static const uint8_t *take(Context *cx, Bytes *rest, size_t bytes) {
    if (bytes > rest->size) fail_damaged(cx, "it is cut short");
    const uint8_t *start = rest->data;
    bytes = MIN(ROUND_UP(bytes, WICK_FILE_ALIGN), rest->size);
    *rest = (Bytes){start + bytes, rest->size - bytes};
    return start;
}

static const char *take_text(Context *cx, Bytes *rest, size_t bytes) {
    const char *text = (const char *)take(cx, rest, bytes);
    if (!bytes || text[bytes - 1]) fail_damaged(cx, "a text has no end");
    return text;
}

static const wick_file_header *take_device_part(Context *cx, Bytes *rest) {
    const wick_file_header *header = (const wick_file_header *)rest->data;
    if (rest->size < sizeof header->magic || header->magic != WICK_MAGIC)
        fail(cx, "this is not a .wick file; give the model.wick of an output folder");
    if (rest->size < sizeof *header || header->bytes < sizeof *header)
        fail_damaged(cx, "it is cut short");
    take(cx, rest, header->bytes);
    if (header->checksum != checksum_after(&header->checksum, header, header->bytes))
        fail_damaged(cx, "its checksum is wrong");
    return header->version == WICK_FORMAT_VERSION ? header : NULL;
}

static const HostHeader *take_host_header(Context *cx, Bytes *rest) {
    if (!rest->size)
        fail(cx, "the .wick file has only the device's part, and no graph; give the whole file");
    size_t bytes = rest->size;
    const HostHeader *header = (const HostHeader *)take(cx, rest, sizeof *header);
    if (header->magic != HOST_MAGIC) fail_damaged(cx, "its graph is missing");
    if (header->version != HOST_VERSION)
        fail(cx,
             "the .wick file is from a later release; update wick, or compile the source again");
    if (header->checksum != checksum_after(&header->checksum, header, bytes))
        fail_damaged(cx, "it is cut short, or its graph's checksum is wrong");
    return header;
}

static const char *text_of(const json_t *record, const char *key) {
    return json_string_value(json_object_get(record, key));
}

// A target or a name that cannot be is the file's fault, not the user's.
static void read_settings(Context *cx, WickFile *read) {
    const char *cpu = text_of(read->record, "cpu");
    read->name = text_of(read->record, "name");
    if (!cpu || !read->name) fail_damaged(cx, "its debug record is not whole");
    Guard guard;
    if (CATCH(cx, &guard)) fail_damaged(cx, "its target or its name is unknown to this release");
    check_model_name(cx, read->name);
    read->target =
        target_named(cx, cpu, text_of(read->record, "isa"), text_of(read->record, "npu"));
    guard_leave(cx);
}

WickFile wick_file_read(Pool *pool, Bytes file) {
    Context *cx = pool->cx;
    if ((uintptr_t)file.data % WICK_FILE_ALIGN) file.data = pool_copy(pool, file.data, file.size);
    WickFile read = {.device_part = take_device_part(cx, &file)};
    const HostHeader *host = take_host_header(cx, &file);
    read.record = json_owned(pool, json_loads(take_text(cx, &file, host->record_bytes), 0, NULL));
    read.text = take_text(cx, &file, host->text_bytes);
    read.blob = (Bytes){take(cx, &file, host->blob_bytes), host->blob_bytes};
    read_settings(cx, &read);
    return read;
}

Program *wick_file_program(Context *cx, const WickFile *file) {
    Program *program = program_parse(cx, file->text, file->blob);
    program->source_path = pool_string(program->pool, text_of(file->record, "source_path"));
    program->source_hash = pool_string(program->pool, text_of(file->record, "source_hash"));
    program->image_options = pool_string(program->pool, text_of(file->record, "image_options"));
    return program;
}
