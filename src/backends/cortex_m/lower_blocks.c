// Operators whose kernels take dense operands.
#include "backends/cortex_m/lowering.h"

// The operands are made dense here.
static void add_dense(Lowering *l, JobKind kind, Block block, const Slab *result, Slab *inputs,
                      int count) {
    for (int i = 0; i < count; i++) inputs[i] = dense_slab(l, inputs[i]);
    Slab out = dense_target(l, result);
    Job job = job_new(l, kind, &out, inputs, count);
    job.block = block;
    layer_add(l, layer_for(l, &job), &out, inputs, count);
    add_copy(l, result, &out);
}

static Block block_along(const Shape *shape, int first, int end) {
    return (Block){shape_product(shape, 0, first), shape_product(shape, first, end),
                   shape_product(shape, end, shape->rank), first < end ? shape->dims[first] : 1};
}

// Reduced axes with a kept one between them are brought together, where the last of them is.
void add_reduction(Lowering *l, const int *reduced) {
    Slab out = result_slab(l), in = input_slab(l, 0);
    int end = in.shape.rank, first = 0, perm[MAX_RANK] = {0};
    while (end > 0 && !(reduced[end - 1] && in.shape.dims[end - 1] > 1)) end--;
    for (int axis = 0; axis < end; axis++)
        if (!reduced[axis] || in.shape.dims[axis] == 1) perm[first++] = axis;
    for (int axis = 0, at = first; axis < in.shape.rank; axis++)
        if (axis >= end || (reduced[axis] && in.shape.dims[axis] > 1)) perm[at++] = axis;
    in = slab_permuted(in, perm);
    add_dense(l, JOB_REDUCE, block_along(&in.shape, first, end), &out, &in, 1);
}

void lower_reduce(Lowering *l) {
    Attributes attributes = l->node->attributes;
    if (l->node->op == OP_ARGMAX) attributes.reduced[attributes.axis] = 1;
    add_reduction(l, attributes.reduced);
}

void lower_top_k(Lowering *l) {
    Slab out = result_slab(l), in = input_slab(l, 0);
    int axis = l->node->attributes.axis;
    Block block = block_along(&in.shape, axis, axis + 1);
    block.gathered = out.shape.dims[axis];
    add_dense(l, JOB_TOP_K, block, &out, &in, 1);
}

void lower_normalise(Lowering *l) {
    Slab out = result_slab(l), in = input_slab(l, 0);
    Block block = block_along(&in.shape, MAX(in.shape.rank - 1, 0), in.shape.rank);
    add_dense(l, JOB_NORMALISE, block, &out, &in, 1);
}

static void add_gather(Lowering *l, const Slab *out, const Slab *from, int axis,
                       const Slab *indices) {
    Block block = block_along(&from->shape, axis, axis + 1);
    block.gathered = shape_elements(&indices->shape);
    add_dense(l, JOB_GATHER, block, out, (Slab[]){*from, *indices}, 2);
}

Slab gathered_slab(Lowering *l, const Slab *from, int axis, const int32_t *indices, int count) {
    Shape shape = from->shape;
    shape.dims[axis] = count;
    Slab out = slab_new(l, from, shape), list = slab_constant(l, I32, SHAPE(count), indices);
    add_gather(l, &out, from, axis, &list);
    return out;
}

void lower_gather(Lowering *l) {
    Slab out = result_slab(l), from = input_slab(l, 0), indices = input_slab(l, 1);
    add_gather(l, &out, &from, l->node->attributes.axis, &indices);
}

// The results are views of the kernel's one output.
void lower_recurrent(Lowering *l) {
    const Node *node = l->node;
    bool has_cell = node->op == OP_LSTM;
    Value *const *results = node->outputs.items;
    Slab inputs[WICK_MAX_INPUTS] = {dense_slab(l, input_slab(l, 0))};
    for (int i = 1; i < 2 + has_cell; i++) inputs[i] = dense_slab(l, input_slab(l, 2 + i));

    size_t cell_offset = ROUND_UP(value_bytes(results[0]), 4);
    Buffer *buffer =
        buffer_new(l, BUFFER_ARENA,
                   has_cell ? cell_offset + value_bytes(results[2]) : value_bytes(results[0]));
    Slab out = slab_at((Place){buffer}, results[0]->type, results[0]->quant, results[0]->shape);
    Job job = job_new(l, JOB_RECURRENT, &out, inputs, 2 + has_cell);
    Layer *layer = layer_for(l, &job);
    layer->macs = (int64_t)value_elements(node_input(node, 0)) * shape_last(&out.shape);
    layer_add(l, layer, &out, inputs, 2 + has_cell);

    int time = node->attributes.transposed != 0;
    Slab last =
        slab_part(out, time, node->attributes.reversed ? 0 : out.shape.dims[time] - 1, 1, 1);
    View *views = l->method->views;
    views[results[0]->id] = out.view;
    views[results[1]->id] = reshaped_slab(l, last, results[1]->shape).view;
    if (has_cell)
        views[results[2]->id] = slab_at((Place){buffer, cell_offset}, results[2]->type,
                                        results[2]->quant, results[2]->shape)
                                    .view;
}
