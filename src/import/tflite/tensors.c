// Tensors: their types, scales and constant data.
#include <float.h>

#include "formats/half.h"
#include "import/tflite/importer.h"

enum { MAX_NAME_BYTES = 200 };

static FlatTable tensor_table(const Importer *im, int64_t tensor) {
    return flat_table_at(im->tensors, (int)tensor);
}

StoredType tensor_stored_type(const Importer *im, int64_t tensor) {
    return (StoredType)flat_int(tensor_table(im, tensor), TENSOR_TYPE, FLAT_U8, STORED_FLOAT32);
}

// The converter joins the names of the layers that it fused with semicolons.
const char *tensor_name(const Importer *im, int64_t tensor) {
    const char *name = flat_string(tensor_table(im, tensor), TENSOR_NAME);
    size_t length = 0;
    while (length < MAX_NAME_BYTES && name[length] && name[length] != ';') length++;
    return length ? pool_format(im->graph->pool, "%.*s", (int)length, name) : NULL;
}

static Shape read_shape(const Importer *im, FlatTable table) {
    FlatVector dims = flat_vector(table, TENSOR_SHAPE, FLAT_I32);
    Shape shape = {MIN(dims.count, MAX_RANK)};
    for (int axis = 0; axis < shape.rank; axis++) shape.dims[axis] = (int)flat_int_at(dims, axis);
    if (dims.count > MAX_RANK || !shape_is_valid(&shape))
        fail(im->cx, "a tensor must have a fixed shape of 1 to %d elements and at most %d axes",
             MAX_ELEMENTS, MAX_RANK);
    return shape;
}

static Type type_of(const Importer *im, StoredType stored) {
    switch (stored) {
    case STORED_FLOAT32:
    case STORED_FLOAT16: return F32;
    case STORED_INT4:
    case STORED_INT8: return I8;
    case STORED_UINT8: return U8;
    case STORED_INT16: return I16;
    case STORED_INT32:
    case STORED_INT64: return I32;
    case STORED_BOOL: return BOOL;
    }
    fail(im->cx, "a tensor has the element type %d, which wick does not read", stored);
}

// The converter gives a scale of zero to a channel that is all zeros.
static float read_scale(const Importer *im, FlatVector scales, int index) {
    float scale = (float)flat_real_at(scales, index);
    if (!isfinite(scale) || scale < 0)
        fail(im->cx, "a scale is %g; quantise the model again", scale);
    return MAX(scale, FLT_MIN);
}

static void read_channel_scales(const Importer *im, FlatTable table, Tensor *tensor) {
    FlatVector scales = flat_vector(table, QUANT_SCALES, FLAT_F32);
    FlatVector zero_points = flat_vector(table, QUANT_ZERO_POINTS, FLAT_I64);
    int axis = positive_axis(im, flat_int(table, QUANT_AXIS, FLAT_I32, 0), tensor->shape.rank);
    if (scales.count != tensor->shape.dims[axis])
        fail(im->cx, "%d scales do not match %d channels", scales.count, tensor->shape.dims[axis]);
    float *copy = NEW_ARRAY(im->graph->pool, float, scales.count);
    for (int i = 0; i < scales.count; i++) {
        copy[i] = read_scale(im, scales, i);
        if (i < zero_points.count && flat_int_at(zero_points, i) != tensor->quant.zero_point)
            fail(im->cx, "the channels of a tensor must share their zero point");
    }
    tensor->quant = (Quant){0, tensor->quant.zero_point, copy, axis};
}

// The scale of a bias follows from its layer, so 32-bit tensors are taken as plain numbers.
static void read_quant(const Importer *im, FlatTable table, Tensor *tensor) {
    FlatVector scales = flat_vector(table, QUANT_SCALES, FLAT_F32);
    FlatVector zero_points = flat_vector(table, QUANT_ZERO_POINTS, FLAT_I64);
    if (flat_int(table, QUANT_DETAILS, FLAT_U8, 0))
        fail(im->cx, "block-wise quantisation is not supported; quantise by channel");
    if (!scales.count || (tensor->type != I8 && tensor->type != U8 && tensor->type != I16)) return;
    int64_t zero_point = zero_points.count ? flat_int_at(zero_points, 0) : 0;
    if (zero_point < type_info[tensor->type].min || zero_point > type_info[tensor->type].max)
        fail(im->cx, "the zero point %lld does not fit its type", (long long)zero_point);
    tensor->quant = (Quant){read_scale(im, scales, 0), (int)zero_point};
    if (scales.count > 1) read_channel_scales(im, table, tensor);
    if (tensor->type != U8) return;
    tensor->type = I8;
    tensor->quant.zero_point -= UINT8_OFFSET;
}

static Tensor read_tensor(const Importer *im, int64_t tensor) {
    FlatTable table = tensor_table(im, tensor);
    Tensor result = {type_of(im, tensor_stored_type(im, tensor)), read_shape(im, table)};
    read_quant(im, flat_table(table, TENSOR_QUANT), &result);
    return result;
}

Tensor tensor_declared(const Importer *im, int64_t tensor) {
    Tensor declared = read_tensor(im, tensor);
    if (declared.quant.scales) fail(im->cx, "only a constant can have a scale for each channel");
    return declared;
}

static int buffer_index(const Importer *im, int64_t tensor) {
    return (int)flat_int(tensor_table(im, tensor), TENSOR_BUFFER, FLAT_U32, 0);
}

// Large files keep their buffers after the FlatBuffer, at a stated offset.
static Bytes stored_bytes(const Importer *im, int64_t tensor) {
    FlatVector buffers = flat_vector(im->file->root, MODEL_BUFFERS, FLAT_OFFSET);
    if (!buffers.count) return (Bytes){0};
    FlatTable buffer = flat_table_at(buffers, buffer_index(im, tensor));
    uint64_t offset = (uint64_t)flat_int(buffer, BUFFER_OFFSET, FLAT_I64, 0);
    uint64_t size = (uint64_t)flat_int(buffer, BUFFER_SIZE, FLAT_I64, 0);
    if (offset <= 1) return flat_bytes(flat_vector(buffer, BUFFER_DATA, FLAT_U8));
    if (offset > buffer.buffer.size || size > buffer.buffer.size - offset)
        fail(im->cx, "the file is cut short; save or copy it again");
    return (Bytes){buffer.buffer.data + offset, size};
}

static double decode_element(StoredType stored, const uint8_t *data, size_t i) {
    switch (stored) {
    case STORED_FLOAT16: return half_to_float((uint16_t)(data[2 * i] | data[2 * i + 1] << 8));
    case STORED_INT4: return ((data[i / 2] >> i % 2 * 4 & 15) ^ 8) - 8;
    case STORED_BOOL: return data[i] != 0;
    default: return data[i] - UINT8_OFFSET;
    }
}

static const void *read_data(Importer *im, int64_t tensor, const Value *value, Bytes bytes) {
    StoredType stored = tensor_stored_type(im, tensor);
    size_t count = (size_t)value_elements(value), needed = value_bytes(value);
    if (stored == STORED_FLOAT16 || stored == STORED_INT4) needed = CEIL_DIV(needed, 2);
    if (bytes.size < needed)
        fail(im->cx, "a constant has %zu bytes where its shape needs %zu", bytes.size, needed);
    if (needed == value_bytes(value) && stored != STORED_INT4 && stored != STORED_BOOL &&
        !(stored == STORED_UINT8 && value->type == I8)) {
        const void **copy = &im->file->buffers[buffer_index(im, tensor)];
        if (!*copy) *copy = pool_copy(im->graph->pool, bytes.data, bytes.size);
        return *copy;
    }
    void *data = pool_alloc(im->graph->pool, value_bytes(value), 1);
    for (size_t i = 0; i < count; i++)
        element_set(value->type, data, i, decode_element(stored, bytes.data, i));
    return data;
}

static Value *read_constant(Importer *im, int64_t tensor) {
    if (flat_has(tensor_table(im, tensor), TENSOR_SPARSITY))
        fail(im->cx, "sparse weights are not supported; convert without sparsity");
    Tensor declared = read_tensor(im, tensor);
    Bytes bytes = stored_bytes(im, tensor);
    if (!bytes.size) fail(im->cx, "tensor %lld is read before it is made", (long long)tensor);
    if (tensor_stored_type(im, tensor) == STORED_INT64) declared.type = I64;
    Value *value = value_new(im->graph, declared.type, declared.shape, declared.quant);
    value->data = read_data(im, tensor, value, bytes);
    value->name = tensor_name(im, tensor);
    return value;
}

Value *tensor_value(Importer *im, int64_t tensor) {
    bool is_variable = flat_int(tensor_table(im, tensor), TENSOR_IS_VARIABLE, FLAT_U8, 0);
    if (im->values[tensor] == &im->nothing) fail(im->cx, "it reads an empty tensor");
    if (im->values[tensor]) return im->values[tensor];
    if (!is_variable) return im->values[tensor] = read_constant(im, tensor);
    const char *name = pool_format(im->file->scratch, "variable_%d_%d", im->subgraph, (int)tensor);
    im->state_of[tensor] = state_named(im, name);
    return state_read(im, im->state_of[tensor], tensor_declared(im, tensor));
}

Value *dequantised_constant(Importer *im, Value *constant) {
    const Quant *quant = &constant->quant;
    if (constant->type == F32) return constant;
    if (!constant->data || !is_quantised(quant))
        fail(im->cx, "it mixes float and integer operands");
    const Shape *shape = &constant->shape;
    int count = value_elements(constant);
    int inner = quant->scales ? shape_product(shape, quant->axis + 1, shape->rank) : count;
    int channels = quant->scales ? shape->dims[quant->axis] : 1;
    float *reals = NEW_ARRAY(im->graph->pool, float, count);
    for (int i = 0; i < count; i++)
        reals[i] =
            (float)((element_get(constant->type, constant->data, (size_t)i) - quant->zero_point) *
                    quant_scale(quant, i / inner % channels));
    return build_constant(im->graph, F32, *shape, (Quant){0}, reals);
}
