// Operators that make each element from the matching elements of their operands.
#include "eval/operators.h"
#include "eval/vectors.h"

typedef struct {
    const Node *node;
    AddConstants add;
    DivConstants div;
    PreluConstants prelu;
    Rescale product;
    int16_t curve[TABLE_POINTS];
    const double *table;
} Constants;

static bool holds(Predicate predicate, double a, double b) {
    switch (predicate) {
    case IS_EQUAL: return a == b;
    case IS_NOT_EQUAL: return a != b;
    case IS_LESS: return a < b;
    default: return a <= b;
    }
}

// A double would lose the low bits, which are those that remain.
static double wrapped_product(double a, double b) {
    return (int32_t)((uint32_t)(int64_t)a * (uint32_t)(int64_t)b);
}

#define EACH(expression)                                                                           \
    for (int i = 0; i < count; i++) a[i] = (double)(expression);                                   \
    break

// For floats, and for integers where the operator rescales nothing. The result replaces `a`.
WIDE_VECTORS static void apply_plain(const Node *node, int count, double *a, const double *b,
                                     const double *c) {
    const Attributes *at = &node->attributes;
    Type type = node_result(node)->type;
    switch (node->op) {
    case OP_ADD: EACH(a[i] + b[i]);
    case OP_SUB: EACH(a[i] - b[i]);
    case OP_MUL: EACH(type == I32 && !at->int64 ? wrapped_product(a[i], b[i]) : a[i] * b[i]);
    case OP_DIV: EACH(type == F32 ? a[i] / b[i] : trunc(a[i] / (b[i] != 0 ? b[i] : 1)));
    case OP_PRELU: EACH(a[i] >= 0 ? a[i] : a[i] * b[i]);
    case OP_MINIMUM: EACH(MIN(a[i], b[i]));
    case OP_MAXIMUM: EACH(MAX(a[i], b[i]));
    case OP_COMPARE: EACH(holds(at->predicate, a[i], b[i]));
    case OP_WHERE: EACH(a[i] != 0 ? b[i] : c[i]);
    case OP_FUNCTION: apply_function(at->function, at->alpha, a, count); break;
    default: break; // a clamp is applied by the store
    }
}

static int64_t add_codes(const Constants *k, int64_t a, int64_t b) {
    const AddConstants *add = &k->add;
    if (k->node->attributes.rounding == ROUND_SHORT)
        return shift_round(a * add->weights[0] + b * add->weights[1], add->shift);
    a = rescale_narrow(k->node, a * (1 << add->left_shift), add->operands[0]);
    b = rescale_narrow(k->node, b * (1 << add->left_shift), add->operands[1]);
    return rescale_narrow(k->node, k->node->op == OP_SUB ? a - b : a + b, add->result);
}

static int64_t divide_codes(const Constants *k, int64_t a, int64_t b) {
    Rescale rescale = k->div.result;
    if (b < 0) a = -a, b = -b;
    b = MAX(b, 1);
    if (k->node->attributes.rounding != ROUND_DOUBLE)
        return rescale_narrow(k->node, a * (1 << k->div.left_shift) / b, rescale);
    int zeros = leading_zeros(b), spare = __builtin_clrsb((int32_t)a);
    int64_t shifted = (int64_t)(int32_t)a * (INT64_C(1) << spare);
    int64_t quotient = shift_round(shifted * reciprocal_q31((uint32_t)b << zeros), 31);
    rescale.shift += spare + 31 - zeros;
    return rescale.shift > 62 ? 0 : rescale_narrow(k->node, quotient, rescale);
}

static int64_t prelu_codes(const Constants *k, int64_t x, int64_t slope) {
    return x >= 0 ? rescale_narrow(k->node, x, k->prelu.positive)
                  : rescale_narrow(k->node, x * slope, k->prelu.negative);
}

static double look_up(const Constants *k, double x) {
    const Value *input = node_input(k->node, 0);
    int code = (int)x + input->quant.zero_point;
    double entry = input->type == I8 ? k->table[code + 128] : interpolate(k->curve, code);
    return entry - node_result(k->node)->quant.zero_point;
}

WIDE_VECTORS static void apply_rescaled(const Constants *k, int count, double *restrict a,
                                        const double *b) {
    switch (k->node->op) {
    case OP_MUL: EACH(rescale_narrow(k->node, (int64_t)a[i] * (int64_t)b[i], k->product));
    case OP_DIV: EACH(divide_codes(k, (int64_t)a[i], (int64_t)b[i]));
    case OP_PRELU: EACH(prelu_codes(k, (int64_t)a[i], (int64_t)b[i]));
    case OP_TABLE: EACH(look_up(k, a[i]));
    default: EACH(add_codes(k, (int64_t)a[i], (int64_t)b[i]));
    }
}

static void set_table(const Call *call, Constants *k) {
    const Value *value = node_input(call->node, 1);
    double *table = load_all(call, 1);
    for (int i = 0; i < value_elements(value); i++) {
        table[i] += value->quant.zero_point;
        k->curve[i] = (int16_t)CLAMP(table[i], INT16_MIN, INT16_MAX);
    }
    k->table = table;
}

static void set_constants(const Call *call, Constants *k) {
    switch (call->node->op) {
    case OP_MUL: k->product = product_rescale(call->node, 0); break;
    case OP_DIV: k->div = div_constants(call->node); break;
    case OP_PRELU: k->prelu = prelu_constants(call->node); break;
    case OP_TABLE: set_table(call, k); break;
    default: k->add = add_constants(call->node);
    }
}

void evaluate_pointwise(const Call *call) {
    const Node *node = call->node;
    bool rescaled = node->op == OP_TABLE || (op_info[node->op].quant == QUANT_RESCALED &&
                                             is_quantised(&node_result(node)->quant));
    Constants constants = {node};
    if (rescaled) set_constants(call, &constants);
    int count = node->op == OP_TABLE ? 1 : node->inputs.count;
    const Shape *shapes[MAX_OPERANDS];
    for (int i = 0; i < count; i++) shapes[i] = &node_input(node, i)->shape;
    Sink sink = sink_of(call, 0);
    double runs[MAX_OPERANDS][LONGEST_RUN] = {0};
    for (Walk walk = walk_start(&node_result(node)->shape, shapes, count); walk_next(&walk);) {
        for (int i = 0; i < count; i++)
            load_run(call, i, walk.offset[i], walk.step[i], walk.count, runs[i]);
        if (rescaled)
            apply_rescaled(&constants, walk.count, runs[0], runs[1]);
        else
            apply_plain(node, walk.count, runs[0], runs[1], runs[2]);
        store_run(&sink, walk.first, walk.count, runs[0]);
    }
}

static void convert_run(const Node *node, int channel, int count, double *run) {
    const Value *from = node_input(node, 0), *to = node_result(node);
    if (from->type != F32 && is_quantised(&to->quant)) {
        Rescale rescale = convert_rescale(node, channel);
        for (int i = 0; i < count; i++)
            run[i] =
                (double)rescale_narrow(node, (int64_t)CLAMP(run[i], INT32_MIN, INT32_MAX), rescale);
        return;
    }
    if (is_quantised(&from->quant))
        for (int i = 0; i < count; i++) run[i] = (float)run[i] * quant_scale(&from->quant, channel);
    if (to->type == F32) return;
    float scale = quant_scale(&to->quant, channel);
    int zero_point = to->quant.zero_point;
    for (int i = 0; i < count; i++)
        run[i] = (double)code_of(run[i], to->type, scale, zero_point, node->attributes.rounding) -
                 zero_point;
}

void evaluate_convert(const Call *call) {
    const Value *from = node_input(call->node, 0), *to = node_result(call->node);
    const Quant *quant = from->quant.scales ? &from->quant : &to->quant;
    int total = value_elements(to), channels = quant->scales ? to->shape.dims[quant->axis] : 1;
    int span = quant->scales ? shape_product(&to->shape, quant->axis + 1, to->shape.rank) : total;
    Sink sink = sink_of(call, 0);
    double run[LONGEST_RUN];
    for (int first = 0, count; first < total; first += count) {
        count = MIN(span - first % span, LONGEST_RUN);
        load_run(call, 0, first, 1, count, run);
        convert_run(call->node, first / span % channels, count, run);
        store_run(&sink, first, count, run);
    }
}
