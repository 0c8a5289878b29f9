#include "formats/flatbuffer.h"

#include <limits.h>
#include <string.h>

enum { VTABLE_HEADER_BYTES = 4 };

size_t flat_type_bytes(FlatType type) {
    static const uint8_t sizes[] = {
        [FLAT_I8] = 1,  [FLAT_U8] = 1,  [FLAT_I16] = 2, [FLAT_U16] = 2, [FLAT_I32] = 4,
        [FLAT_U32] = 4, [FLAT_I64] = 8, [FLAT_F32] = 4, [FLAT_F64] = 8, [FLAT_OFFSET] = 4,
    };
    return sizes[type];
}

static _Noreturn void fail_damaged(Context *cx, const char *cause) {
    fail(cx, "the file is damaged or cut short (%s); save or copy it again", cause);
}

static const uint8_t *span(Context *cx, Bytes buffer, uint64_t at, uint64_t bytes) {
    if (at > buffer.size || bytes > buffer.size - at)
        fail_damaged(cx, "an offset points outside it");
    return buffer.data + at;
}

static int64_t load_int(Context *cx, Bytes buffer, uint64_t at, FlatType type) {
    uint64_t bits = 0;
    memcpy(&bits, span(cx, buffer, at, flat_type_bytes(type)), flat_type_bytes(type));
    switch (type) {
    case FLAT_I8: return (int8_t)bits;
    case FLAT_I16: return (int16_t)bits;
    case FLAT_I32: return (int32_t)bits;
    default: return (int64_t)bits;
    }
}

static double load_real(Context *cx, Bytes buffer, uint64_t at, FlatType type) {
    union {
        float narrow;
        double wide;
    } real = {0};
    memcpy(&real, span(cx, buffer, at, flat_type_bytes(type)), flat_type_bytes(type));
    return type == FLAT_F32 ? real.narrow : real.wide;
}

// Offsets only lead forwards, so no chain of them can loop.
static size_t follow(Context *cx, Bytes buffer, size_t at) {
    uint64_t target = at + (uint64_t)load_int(cx, buffer, at, FLAT_U32);
    if (target == at) fail_damaged(cx, "an offset points at itself");
    span(cx, buffer, target, 4);
    return (size_t)target;
}

bool flat_has_identifier(Bytes buffer, const char *identifier) {
    return buffer.size >= 8 && !memcmp(buffer.data + 4, identifier, 4);
}

FlatTable flat_root(Context *cx, Bytes buffer) {
    return (FlatTable){cx, buffer, follow(cx, buffer, 0)};
}

static size_t field_position(FlatTable table, int field) {
    if (!table.at) return 0;
    uint64_t vtable = table.at - (uint64_t)load_int(table.cx, table.buffer, table.at, FLAT_I32);
    int64_t slot = VTABLE_HEADER_BYTES + 2 * field;
    if (slot + 2 > load_int(table.cx, table.buffer, vtable, FLAT_U16)) return 0;
    int64_t offset = load_int(table.cx, table.buffer, vtable + (uint64_t)slot, FLAT_U16);
    return offset ? table.at + (size_t)offset : 0;
}

static size_t field_target(FlatTable table, int field) {
    size_t at = field_position(table, field);
    return at ? follow(table.cx, table.buffer, at) : 0;
}

bool flat_has(FlatTable table, int field) {
    return field_position(table, field) != 0;
}

int64_t flat_int(FlatTable table, int field, FlatType type, int64_t absent) {
    size_t at = field_position(table, field);
    return at ? load_int(table.cx, table.buffer, at, type) : absent;
}

double flat_real(FlatTable table, int field, FlatType type, double absent) {
    size_t at = field_position(table, field);
    return at ? load_real(table.cx, table.buffer, at, type) : absent;
}

FlatTable flat_table(FlatTable table, int field) {
    return (FlatTable){table.cx, table.buffer, field_target(table, field)};
}

static FlatVector vector_at(Context *cx, Bytes buffer, size_t at, FlatType type) {
    if (!at) return (FlatVector){cx, buffer, 0, type, 0};
    int64_t count = load_int(cx, buffer, at, FLAT_U32);
    if (count > INT_MAX) fail_damaged(cx, "a list is too long");
    span(cx, buffer, at + 4, (uint64_t)count * flat_type_bytes(type));
    return (FlatVector){cx, buffer, at + 4, type, (int)count};
}

FlatVector flat_vector(FlatTable table, int field, FlatType type) {
    return vector_at(table.cx, table.buffer, field_target(table, field), type);
}

const char *flat_string(FlatTable table, int field) {
    size_t at = field_target(table, field);
    if (!at) return "";
    FlatVector text = vector_at(table.cx, table.buffer, at, FLAT_U8);
    if (*span(table.cx, table.buffer, text.at + (size_t)text.count, 1))
        fail_damaged(table.cx, "a string has no end");
    return (const char *)table.buffer.data + text.at;
}

static size_t item_position(FlatVector vector, int index) {
    if (index < 0 || index >= vector.count) fail_damaged(vector.cx, "an index is out of range");
    return vector.at + (size_t)index * flat_type_bytes(vector.type);
}

int64_t flat_int_at(FlatVector vector, int index) {
    return load_int(vector.cx, vector.buffer, item_position(vector, index), vector.type);
}

double flat_real_at(FlatVector vector, int index) {
    return load_real(vector.cx, vector.buffer, item_position(vector, index), vector.type);
}

FlatTable flat_table_at(FlatVector vector, int index) {
    size_t at = follow(vector.cx, vector.buffer, item_position(vector, index));
    return (FlatTable){vector.cx, vector.buffer, at};
}

Bytes flat_bytes(FlatVector vector) {
    return (Bytes){vector.buffer.data + vector.at,
                   (size_t)vector.count * flat_type_bytes(vector.type)};
}
