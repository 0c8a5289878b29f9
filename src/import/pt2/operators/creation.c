// Operators that make a tensor from numbers, or overwrite one.
#include "import/pt2/expressions.h"

static Value *filled(Call *call, Value *contents) {
    return make_broadcast(call, contents, call->result.shape);
}

static Value *import_constant(Call *call) {
    return filled(call, make_scalar(call, call->result.type, call->variant));
}

static Value *import_full(Call *call) {
    const char *name = arg_json(call, "fill_value") ? "fill_value"
                       : arg_json(call, "s")        ? "s"
                                                    : "value";
    return filled(call, arg_operand(call, name, call->result.type));
}

static Value *import_copy(Call *call) {
    return filled(call, arg_operand(call, "src", call->result.type));
}

static Value *sequence(Call *call, double start, double step) {
    Value *numbers =
        build_constant(call->b->graph, call->result.type, call->result.shape, (Quant){0}, NULL);
    const TypeInfo *type = &type_info[numbers->type];
    for (int i = 0; i < value_elements(numbers); i++) {
        double number = start + i * step;
        if (numbers->type != F32 && !(number >= (double)type->min && number <= (double)type->max))
            refuse(call, "its numbers do not fit in 32 bits");
        element_set(numbers->type, (void *)numbers->data, i, number);
    }
    return numbers;
}

static Value *import_arange(Call *call) {
    return sequence(call, arg_real(call, "start", 0), arg_real(call, "step", 1));
}

static Value *import_linspace(Call *call) {
    double start = arg_real(call, "start", 0);
    int intervals = MAX(shape_last(&call->result.shape) - 1, 1);
    return sequence(call, start, (arg_real(call, "end", 0) - start) / intervals);
}

static Value *import_eye(Call *call) {
    return make_band(call, &call->result.shape, 0, 0);
}

static Value *import_triangle(Call *call) {
    Value *x = arg_tensor(call, "self");
    int diagonal = arg_int(call, "diagonal", 0);
    Value *kept = call->variant ? make_band(call, &x->shape, diagonal, MAX_ELEMENTS)
                                : make_band(call, &x->shape, -MAX_ELEMENTS, diagonal);
    return make_where(call, kept, x, make_scalar(call, x->type, 0));
}

const Operator creation_operators[] = {
    {"zeros zeros_like new_zeros zero", import_constant, 0},
    {"empty.memory_format empty_like new_empty empty_strided empty_permuted", import_constant, 0},
    {"ones ones_like new_ones", import_constant, 1},
    {"full full_like new_full fill.Scalar fill.Tensor scalar_tensor", import_full},
    {"copy", import_copy},
    {"arange arange.start arange.start_step", import_arange},
    {"linspace", import_linspace},
    {"eye eye.m", import_eye},
    {"tril", import_triangle, false},
    {"triu", import_triangle, true},
    {0},
};
