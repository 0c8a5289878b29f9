// Reads FlatBuffers. Every access is checked against the buffer, and fails if the file is damaged.
// A field is named by its position in the schema's table; a union takes two, its type first.
#pragma once

#include "base/pool.h"

typedef enum {
    FLAT_I8,
    FLAT_U8, // also bool
    FLAT_I16,
    FLAT_U16,
    FLAT_I32,
    FLAT_U32,
    FLAT_I64, // also ulong, which then reads as negative from 2^63
    FLAT_F32,
    FLAT_F64,
    FLAT_OFFSET, // of a table, a vector or a string
} FlatType;

// An absent table has every field absent.
typedef struct {
    Context *cx;
    Bytes buffer;
    size_t at; // 0 if absent
} FlatTable;

// An absent vector is empty.
typedef struct {
    Context *cx;
    Bytes buffer;
    size_t at;
    FlatType type;
    int count;
} FlatVector;

size_t flat_type_bytes(FlatType type);

bool flat_has_identifier(Bytes buffer, const char *identifier); // four characters, such as "TFL3"
FlatTable flat_root(Context *cx, Bytes buffer);

bool flat_has(FlatTable table, int field);
int64_t flat_int(FlatTable table, int field, FlatType type, int64_t absent);
double flat_real(FlatTable table, int field, FlatType type, double absent);
FlatTable flat_table(FlatTable table, int field);
FlatVector flat_vector(FlatTable table, int field, FlatType type);
const char *flat_string(FlatTable table, int field); // "" if absent; points into the buffer

int64_t flat_int_at(FlatVector vector, int index);
double flat_real_at(FlatVector vector, int index);
FlatTable flat_table_at(FlatVector vector, int index);
Bytes flat_bytes(FlatVector vector); // perhaps unaligned
