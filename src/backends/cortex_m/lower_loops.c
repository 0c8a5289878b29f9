// Pointwise operators and copies, as the fewest nested loops that their strides allow.
#include "backends/cortex_m/lowering.h"

// Operand 0 is the output. All have one shape.
typedef struct {
    Slab slabs[1 + WICK_MAX_INPUTS];
    int count;
} Operands;

static void remove_axis(Operands *operands, int axis) {
    for (Slab *slab = operands->slabs; slab < operands->slabs + operands->count; slab++) {
        slab->shape.rank--;
        for (int i = axis; i < slab->shape.rank; i++) {
            slab->shape.dims[i] = slab->shape.dims[i + 1];
            slab->view.strides[i] = slab->view.strides[i + 1];
        }
    }
}

static void merge_with_next_if_even(Operands *operands, int axis) {
    Slab *end = operands->slabs + operands->count;
    for (const Slab *slab = operands->slabs; slab < end; slab++)
        if (slab->view.strides[axis] !=
            (int64_t)slab->view.strides[axis + 1] * slab->shape.dims[axis + 1])
            return;
    for (Slab *slab = operands->slabs; slab < end; slab++)
        slab->shape.dims[axis + 1] *= slab->shape.dims[axis];
    remove_axis(operands, axis);
}

// The first axis stays apart where it can: its rows are what a plan streams.
static void simplify(Operands *operands) {
    const Shape *shape = &operands->slabs->shape;
    for (int axis = shape->rank - 1; axis >= 0; axis--)
        if (shape->dims[axis] == 1) remove_axis(operands, axis);
    for (int axis = shape->rank - 2; axis >= 1; axis--) merge_with_next_if_even(operands, axis);
    if (shape->rank > WICK_LOOPS) merge_with_next_if_even(operands, 0);
}

static wick_loops loops_of(const Operands *operands) {
    const Shape *shape = &operands->slabs->shape;
    wick_loops loops = {.size = {1, 1, 1, 1}};
    for (int i = 0; i < operands->count; i++) {
        const Slab *slab = &operands->slabs[i];
        uint32_t *strides = i ? loops.input_stride[i - 1] : loops.output_stride;
        strides[WICK_INNER] = (uint32_t)type_info[slab->type].bytes;
        for (int axis = 0; axis < shape->rank; axis++) {
            int loop = axis == 0 && shape->rank > 1 ? 0 : axis + WICK_LOOPS - shape->rank;
            loops.size[loop] = (uint32_t)shape->dims[axis];
            strides[loop] = (uint32_t)slab->view.strides[axis];
        }
    }
    return loops;
}

static void add_loops(Lowering *l, JobKind kind, Operands operands);

// With more axes than loops, each index of the shortest outer axis is a layer.
static void add_peeled(Lowering *l, JobKind kind, const Operands *operands) {
    const Shape *shape = &operands->slabs->shape;
    int shortest = 1;
    for (int axis = 2; axis < shape->rank - 1; axis++)
        if (shape->dims[axis] < shape->dims[shortest]) shortest = axis;
    for (int index = 0; index < shape->dims[shortest]; index++) {
        Operands part = *operands;
        for (int i = 0; i < part.count; i++)
            part.slabs[i] = slab_part(part.slabs[i], shortest, index, 1, 1);
        add_loops(l, kind, part);
    }
}

static void add_loops(Lowering *l, JobKind kind, Operands operands) {
    simplify(&operands);
    const Slab *output = operands.slabs, *inputs = output + 1;
    if (output->shape.rank > WICK_LOOPS) {
        add_peeled(l, kind, &operands);
        return;
    }
    Job job = job_new(l, kind, output, inputs, operands.count - 1);
    job.loops = loops_of(&operands);
    layer_add(l, layer_for(l, &job), output, inputs, operands.count - 1);
}

void add_copy(Lowering *l, const Slab *to, const Slab *from) {
    if (!slab_same_place(to, from)) add_loops(l, JOB_COPY, (Operands){{*to, *from}, 2});
}

Slab dense_target(Lowering *l, const Slab *slab) {
    if (!slab_is_dense(slab)) return slab_new(l, slab, slab->shape);
    return slab_at(slab->view.place, slab->type, slab->quant, slab->shape);
}

Slab dense_slab(Lowering *l, Slab slab) {
    Slab dense = dense_target(l, &slab);
    add_copy(l, &dense, &slab);
    return dense;
}

Slab reshaped_slab(Lowering *l, Slab slab, Shape shape) {
    if (slab_reshape(&slab, shape)) return slab;
    return slab_at(dense_slab(l, slab).view.place, slab.type, slab.quant, shape);
}

static Slab channel_of(Slab slab, int axis, int channel) {
    if (slab.quant.scales) slab.quant = (Quant){slab.quant.scales[channel], slab.quant.zero_point};
    return slab_part(slab, axis, channel, 1, 1);
}

// Activations seldom have a scale for each channel, so no kernel knows of them.
static void add_per_channel(Lowering *l, const Operands *operands, int axis) {
    for (int channel = 0; channel < operands->slabs->shape.dims[axis]; channel++) {
        Operands part = *operands;
        for (int i = 0; i < part.count; i++)
            part.slabs[i] = channel_of(part.slabs[i], axis, channel);
        add_loops(l, JOB_POINTWISE, part);
    }
}

void lower_pointwise(Lowering *l) {
    Operands operands = {{result_slab(l)}, 1};
    for (int i = 0; i < l->node->inputs.count && op_input_is_data(l->node->op, i); i++)
        operands.slabs[operands.count++] = slab_broadcast(input_slab(l, i), &operands.slabs->shape);
    for (int i = 0; l->node->op == OP_CONVERT && i < operands.count; i++) {
        if (!operands.slabs[i].quant.scales) continue;
        add_per_channel(l, &operands, operands.slabs[i].quant.axis);
        return;
    }
    add_loops(l, JOB_POINTWISE, operands);
}
