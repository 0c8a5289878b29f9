#include "formats/npy.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/writer.h"
#include "formats/half.h"

#define MAGIC "\223NUMPY"
#define MAX_DATA_BYTES (UINT64_C(1) << 48)
#define MAX_FORTRAN_BYTES (UINT64_C(1) << 31)
#define REMEDY "; save it again with numpy.save"

enum { MAGIC_BYTES = 6, MAX_HEADER_BYTES = 1 << 16, HEADER_ALIGNMENT = 64, CHUNK_ELEMENTS = 4096 };

typedef struct NpySource {
    Pool *pool;
    FILE *file; // or else
    ArchiveStream *entry;
    uint64_t size, data_offset;
    bool big_endian, fortran_order;
    uint8_t *whole; // data in Fortran order, which cannot be streamed
} NpySource;

static void read_bytes(NpySource *source, uint64_t offset, void *data, size_t bytes) {
    if (offset + bytes > source->size) fail(source->pool->cx, "the array is cut short" REMEDY);
    if (source->entry)
        archive_stream_read(source->entry, offset, data, bytes);
    else if (fseeko(source->file, (off_t)offset, SEEK_SET) ||
             fread(data, 1, bytes, source->file) != bytes)
        fail(source->pool->cx, "cannot read all of the file");
}

static const char *read_header(NpySource *source) {
    Context *cx = source->pool->cx;
    uint8_t start[MAGIC_BYTES + 2] = {0};
    read_bytes(source, 0, start, MIN(sizeof start, source->size));
    if (is_archive((Bytes){start, sizeof start}))
        fail(cx, "this is a ZIP archive, not a .npy file; name it .npz if numpy.savez wrote it, or "
                 "save a tensor with numpy.save(path, tensor.numpy())");
    if (memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        fail(cx,
             "this is not a .npy file; write arrays with numpy.save, and images as PNG or JPEG");
    uint32_t length = 0;
    size_t length_bytes = start[MAGIC_BYTES] == 1 ? 2 : 4;
    read_bytes(source, sizeof start, &length, length_bytes);
    if (length > MAX_HEADER_BYTES) fail(cx, "the array's header is damaged" REMEDY);
    char *header = pool_alloc(source->pool, length + 1, 1);
    read_bytes(source, sizeof start + length_bytes, header, length);
    source->data_offset = sizeof start + length_bytes + length;
    return header;
}

// The header is a Python dictionary. Gives the text of one of its values.
static const char *header_value(Context *cx, const char *header, const char *key) {
    const char *found = strstr(header, key);
    if (found) found = strchr(found, ':');
    if (!found) fail(cx, "the array's header lacks '%s'" REMEDY, key);
    return found + 1 + strspn(found + 1, " ");
}

static NpyType parse_type(NpySource *source, const char *text) {
    Context *cx = source->pool->cx;
    if (strlen(text) < 5 || *text == '[')
        fail(cx, "the array holds records; save one plain array of numbers");
    NpyType type = {text[2], text[4] == text[0] ? text[3] - '0' : 0};
    if (type.kind == 'O')
        fail(cx, "the array holds pickled Python objects, which wick never loads; give the samples "
                 "one shape and join them with numpy.stack");
    bool sized = type.bytes == 1 || type.bytes == 2 || type.bytes == 4 || type.bytes == 8;
    if (!sized || !strchr("fiub", type.kind) || (type.kind == 'f' && type.bytes == 1))
        fail(
            cx,
            "the array's type %.*s is not one of real numbers; convert it with astype(\"float32\")",
            (int)MIN(strcspn(text, ","), 20), text);
    source->big_endian = text[1] == '>';
    return type;
}

static void parse_shape(Context *cx, const char *text, NpyArray *array) {
    array->elements = 1;
    if (*text++ != '(') fail(cx, "the array's shape is damaged" REMEDY);
    while (*(text += strspn(text, " ,L")) != ')') {
        char *end;
        long long size = strtoll(text, &end, 10);
        if (end == text || size < 0 || size > INT_MAX || array->rank == NPY_MAX_RANK ||
            (size && array->elements > MAX_DATA_BYTES / (uint64_t)size))
            fail(cx, "the array's shape is damaged or too large" REMEDY);
        array->dims[array->rank++] = (int)size;
        array->elements *= (uint64_t)size;
        text = end;
    }
}

static NpyArray open_source(NpySource *source) {
    Context *cx = source->pool->cx;
    const char *header = read_header(source);
    NpyArray array = {parse_type(source, header_value(cx, header, "descr")), .source = source};
    source->fortran_order = *header_value(cx, header, "fortran_order") == 'T';
    parse_shape(cx, header_value(cx, header, "shape"), &array);
    if (array.elements * (uint64_t)array.type.bytes > source->size - source->data_offset)
        fail(cx, "the array is cut short" REMEDY);
    return array;
}

static void close_file(void *file) {
    fclose(file);
}

NpyArray npy_open(Pool *pool, const char *path) {
    NpySource *source = NEW(pool, NpySource);
    *source = (NpySource){pool, fopen(path, "rb")};
    if (!source->file) fail(pool->cx, "cannot read it: %s", strerror(errno));
    pool_defer(pool, close_file, source->file);
    if (path_is_folder(path) || fseeko(source->file, 0, SEEK_END))
        fail(pool->cx, "it is not a plain file");
    source->size = (uint64_t)ftello(source->file);
    return open_source(source);
}

NpyArray npy_open_entry(Pool *pool, Archive *archive, const char *name) {
    NpySource *source = NEW(pool, NpySource);
    *source = (NpySource){pool, NULL, archive_stream(pool, archive, name),
                          archive_entry_bytes(archive, name)};
    return open_source(source);
}

static double decode(const NpyArray *array, const uint8_t *stored) {
    int bytes = array->type.bytes, unused_bits = 64 - 8 * bytes;
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {0};
    for (int i = 0; i < bytes; i++)
        number.bits = number.bits << 8 | stored[array->source->big_endian ? i : bytes - 1 - i];
    if (array->type.kind == 'i')
        return (double)((int64_t)(number.bits << unused_bits) >> unused_bits);
    if (array->type.kind != 'f') return (double)number.bits;
    return bytes == 2   ? half_to_float((uint16_t)number.bits)
           : bytes == 4 ? number.narrow
                        : number.wide;
}

static uint64_t fortran_position(const NpyArray *array, uint64_t index) {
    uint64_t position = 0;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        uint64_t size = (uint64_t)array->dims[axis];
        position = position * size + index % size;
        index /= size;
    }
    return position;
}

static const uint8_t *whole_data(const NpyArray *array) {
    NpySource *source = array->source;
    if (source->whole) return source->whole;
    uint64_t bytes = array->elements * (uint64_t)array->type.bytes;
    if (bytes > MAX_FORTRAN_BYTES)
        fail(source->pool->cx, "an array in Fortran order is limited to 2 GB; save "
                               "numpy.ascontiguousarray of it");
    uint8_t *data = pool_alloc(source->pool, bytes, 1);
    read_bytes(source, source->data_offset, data, bytes);
    return source->whole = data;
}

void npy_read(const NpyArray *array, uint64_t first, size_t count, double *numbers) {
    NpySource *source = array->source;
    size_t bytes = (size_t)array->type.bytes;
    if (first + count > array->elements)
        fail(source->pool->cx, "the array changed while it was in use");
    if (source->fortran_order) {
        const uint8_t *data = whole_data(array);
        for (size_t i = 0; i < count; i++)
            numbers[i] = decode(array, data + fortran_position(array, first + i) * bytes);
        return;
    }
    uint8_t chunk[CHUNK_ELEMENTS * sizeof(double)];
    for (size_t done = 0; done < count; done += CHUNK_ELEMENTS) {
        size_t size = MIN(count - done, CHUNK_ELEMENTS);
        read_bytes(source, source->data_offset + (first + done) * bytes, chunk, size * bytes);
        for (size_t i = 0; i < size; i++) numbers[done + i] = decode(array, chunk + i * bytes);
    }
}

const char *npy_type_name(Pool *pool, NpyType type) {
    if (type.kind == 'b') return "bool";
    const char *kind = type.kind == 'f' ? "float" : type.kind == 'i' ? "int" : "uint";
    return pool_format(pool, "%s%d", kind, 8 * type.bytes);
}

const char *npy_shape_text(Pool *pool, int rank, const int *dims) {
    Writer out = {pool};
    for (int axis = 0; axis < rank; axis++) write_text(&out, "%s%d", axis ? ", " : "", dims[axis]);
    return pool_format(pool, "(%s%s)", written_text(&out), rank == 1 ? "," : "");
}

void npy_write(Context *cx, const char *path, NpyType type, int rank, const int *dims,
               const void *data) {
    enum { PREFIX_BYTES = MAGIC_BYTES + 4 };
    Pool *scratch = pool_new(cx);
    const char *header = pool_format(
        scratch, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': %s, }",
        type.bytes == 1 ? '|' : '<', type.kind, type.bytes, npy_shape_text(scratch, rank, dims));
    uint16_t length = ROUND_UP(PREFIX_BYTES + strlen(header) + 1, HEADER_ALIGNMENT) - PREFIX_BYTES;
    size_t bytes = (size_t)type.bytes;
    for (int axis = 0; axis < rank; axis++) bytes *= (size_t)dims[axis];

    Writer out = {scratch};
    write_bytes(&out, MAGIC "\1\0", MAGIC_BYTES + 2);
    write_bytes(&out, &length, sizeof length);
    write_text(&out, "%-*s\n", length - 1, header);
    write_bytes(&out, data, bytes);
    file_write(cx, path, written_bytes(&out));
    pool_free(scratch);
}
