// Puts together each layer's result from what the kernel calls of a traced run wrote.
#include <jansson.h>
#include <string.h>

#include "../boards/runner/runner.h"
#include "base/map.h"
#include "device/runner.h"
#include "wick_loader_checks.h"

static _Noreturn void fail_record(Context *cx) {
    fail(cx, "the .wick file's debug record does not fit its program; compile the model again");
}

ScheduledCalls scheduled_calls(Pool *pool, const WickFile *file, int method) {
    static const uintptr_t no_bases[WICK_MEMORIES] = {0};
    const wick_file_header *header = file->device_part;
    const wick_file_method *found =
        (const wick_file_method *)wick_file_at(header, header->methods.offset) + method;
    if (!wick_check_schedule(header, found)) fail_record(pool->cx);
    const uint32_t *start = wick_file_at(header, found->schedule.offset);
    ScheduledCalls calls = {0};
    wick_position position = {start, 0};
    for (uint32_t i = 0; i < found->calls; i++) {
        wick_call call;
        if (!wick_check_record(position.next, start, start + found->schedule.count))
            fail_record(pool->cx);
        int layer = wick_next_call(&position, no_bases, &call);
        if ((uint32_t)layer >= header->layers.count) fail_record(pool->cx);
        VEC_PUSH(pool, &calls,
                 (ScheduledCall){layer, call.first_row, call.row_count,
                                 (uint32_t)(uintptr_t)call.output});
    }
    return calls;
}

static int number_in(Context *cx, const json_t *json) {
    json_int_t number = json_integer_value(json);
    if (!json_is_integer(json) || number <= -(json_int_t)WICK_TOO_LARGE || number >= WICK_TOO_LARGE)
        fail_record(cx);
    return (int)number;
}

static int field(Context *cx, const json_t *object, const char *key) {
    return number_in(cx, json_object_get(object, key));
}

static int item(Context *cx, const json_t *object, const char *key, int index) {
    return number_in(cx, json_array_get(json_object_get(object, key), index));
}

typedef struct {
    int buffer;
    size_t buffer_bytes, offset, bytes;
} Written;

// A move writes nothing that matters here.
static Written written_by(Context *cx, const WickFile *file, ScheduledCall call) {
    const json_t *layer = json_array_get(json_object_get(file->record, "layers"), call.layer);
    const json_t *writes = json_object_get(layer, "writes");
    if (!writes) return (Written){0};
    uint32_t a[7];
    for (int i = 0; i < COUNT_OF(a); i++)
        a[i] = (uint32_t)item(cx, writes, "access", i) % WICK_TOO_LARGE;
    wick_access access = {a[0], a[1], a[2], a[3], a[4], MAX(a[5], 1), a[6]};
    wick_rows rows = wick_rows_touched(&access, call.first_row, call.row_count);
    if (!rows.count) return (Written){0};
    Written written = {field(cx, writes, "buffer"), (uint32_t)field(cx, writes, "buffer_bytes"),
                       (uint32_t)field(cx, writes, "offset") +
                           (size_t)rows.first * access.row_stride,
                       (size_t)(rows.count - 1) * access.row_stride + access.row_bytes};
    if (written.offset + written.bytes > written.buffer_bytes ||
        written.buffer_bytes >= WICK_TOO_LARGE)
        fail_record(cx);
    return written;
}

void write_trace_spans(Writer *script, const WickFile *file, int method) {
    ScheduledCalls calls = scheduled_calls(script->pool, file, method);
    if (!calls.count) write_zeros(script, sizeof(ScriptSpan)); // it still takes a step
    for (const ScheduledCall *call = calls.items; call < calls.items + calls.count; call++) {
        ScriptSpan span = {call->output >> WICK_OFFSET_BITS, call->output & WICK_OFFSET_MASK,
                           (uint32_t)written_by(script->pool->cx, file, *call).bytes};
        write_bytes(script, &span, sizeof span);
    }
}

typedef VEC(int) Indices;

// The buffers of one invocation, as if each had been kept whole.
typedef struct {
    Pool *pool;
    const WickFile *file;
    Map images; // Writer, by buffer id
    const json_t *values;
    Bytes *results;       // by index in `values`
    Indices *overwritten; // by layer: those of its values whose buffer is written again
} Replay;

static Writer *image_of(Replay *replay, int buffer) {
    Writer *image =
        map_get_bytes(&replay->images, (Bytes){(const uint8_t *)&buffer, sizeof buffer});
    if (image) return image;
    image = pool_copy(replay->pool, &(Writer){replay->pool}, sizeof *image);
    map_put_bytes(&replay->images,
                  (Bytes){pool_copy(replay->pool, &buffer, sizeof buffer), sizeof buffer}, image);
    return image;
}

// Empty if the value is only a view of something that no kernel wrote, such as an input.
static Bytes gather_value(Replay *replay, const json_t *record) {
    Context *cx = replay->pool->cx;
    int rank = (int)json_array_size(json_object_get(record, "shape"));
    if (rank > MAX_RANK) fail_record(cx);
    const Writer *image = image_of(replay, field(cx, record, "buffer"));
    if (!image->size) return (Bytes){0};
    int64_t dims[MAX_RANK], strides[MAX_RANK], start = field(cx, record, "offset");
    int64_t bytes = field(cx, record, "element_bytes"), count = 1;
    for (int axis = 0; axis < rank; axis++) {
        dims[axis] = MAX(item(cx, record, "shape", axis), 1);
        strides[axis] = item(cx, record, "strides", axis);
        count = wick_size_product(count, dims[axis]);
    }
    if (bytes < 1 || bytes > (int64_t)sizeof(int64_t) || count > MAX_ELEMENTS) fail_record(cx);
    for (; rank && strides[rank - 1] == bytes; rank--) // dense axes move as a block
        bytes *= dims[rank - 1], count /= dims[rank - 1];
    uint8_t *dense = pool_alloc(replay->pool, count, bytes);
    for (int64_t i = 0; i < count; i++) {
        int64_t at = start, rest = i;
        for (int axis = rank - 1; axis >= 0; rest /= dims[axis--])
            at += rest % dims[axis] * strides[axis];
        if (at < 0 || at + bytes > (int64_t)image->size) fail_record(cx);
        memcpy(dense + i * bytes, image->data + at, bytes);
    }
    return (Bytes){dense, count * bytes};
}

// A value in a buffer that is written again is taken after each call of its layer.
static void apply_call(Replay *replay, ScheduledCall call, Bytes *trace) {
    Context *cx = replay->pool->cx;
    Written written = written_by(cx, replay->file, call);
    if (!written.bytes) return;
    if (written.bytes > trace->size)
        fail(cx, "the firmware's trace is cut short; compile the model again");
    Writer *image = image_of(replay, written.buffer);
    if (image->size < written.buffer_bytes) write_zeros(image, written.buffer_bytes - image->size);
    memcpy(image->data + written.offset, trace->data, written.bytes);
    *trace = (Bytes){trace->data + written.bytes, trace->size - written.bytes};
    const Indices *own = &replay->overwritten[call.layer];
    for (const int *index = own->items; index < own->items + own->count; index++)
        replay->results[*index] = gather_value(replay, json_array_get(replay->values, *index));
}

static Indices *overwritten_values(const Replay *replay) {
    uint32_t layers = replay->file->device_part->layers.count;
    Indices *by_layer = NEW_ARRAY(replay->pool, Indices, layers);
    for (size_t i = 0; i < json_array_size(replay->values); i++) {
        const json_t *value = json_array_get(replay->values, i);
        if (!json_is_true(json_object_get(value, "overwritten"))) continue;
        uint32_t layer = field(replay->pool->cx, value, "layer");
        if (layer < layers) VEC_PUSH(replay->pool, &by_layer[layer], (int)i);
    }
    return by_layer;
}

static void replay_invocation(Pool *pool, const DeviceRun *run, const WickFile *file,
                              int invocation, Bytes *trace) {
    int method = run->invocations[invocation].method;
    Replay replay = {pool, file, {pool}};
    replay.values =
        json_object_get(json_array_get(json_object_get(file->record, "methods"), method), "values");
    replay.results = NEW_ARRAY(pool, Bytes, json_array_size(replay.values));
    replay.overwritten = overwritten_values(&replay);
    ScheduledCalls calls = scheduled_calls(pool, file, method);
    for (int i = 0; i < calls.count; i++) apply_call(&replay, calls.items[i], trace);
    for (size_t i = 0; i < json_array_size(replay.values); i++) {
        const json_t *value = json_array_get(replay.values, i);
        const char *label = json_string_value(json_object_get(value, "label"));
        TracedValue traced = {json_string_value(json_object_get(value, "name")), label ? label : "",
                              replay.results[i].size ? replay.results[i]
                                                     : gather_value(&replay, value)};
        if (traced.data.size) run->observe(run->user, invocation, &traced);
    }
}

void replay_trace(Pool *pool, const DeviceRun *run, const WickFile *file, Bytes trace) {
    for (int i = 0; i < run->count; i++) {
        Pool *scratch = pool_new(pool->cx);
        replay_invocation(scratch, run, file, i, &trace);
        pool_free(scratch);
    }
}
