// Softmax and attention. However a model spells a mask, it becomes where(mask, scores, -infinity),
// so that no infinity takes part in arithmetic that has to be quantised.
#include "import/pt2/expressions.h"

// Models also mask with a large finite number, such as -1e4, -1e9 or the lowest float.
#define MASKING_SCORE (-1e4)
#define ABSORBING_SCORE (-1e8)

enum { MAX_MASK_DEPTH = 8 };

static bool is_number(Call *call, const Value *value, double expected) {
    double number;
    return is_scalar_constant(call, value, &number) && number == expected;
}

static bool is_masking_score(Call *call, const Value *value) {
    double number;
    return is_scalar_constant(call, value, &number) && number <= MASKING_SCORE;
}

static Value *masked(Call *call, Value *scores, Value *kept) {
    return make_where(call, kept, scores, make_scalar(call, F32, -INFINITY));
}

// Null if the constant has no -infinity.
static Value *add_constant_mask(Call *call, Value *scores, Value *mask, const float *data) {
    int count = value_elements(mask), first = 0;
    while (first < count && data[first] != -INFINITY) first++;
    if (first == count) return NULL;
    uint8_t *kept = NEW_ARRAY(call->pool, uint8_t, count);
    float *bias = NEW_ARRAY(call->pool, float, count);
    bool biased = false;
    for (int i = 0; i < count; i++) {
        kept[i] = data[i] != -INFINITY;
        if (kept[i]) bias[i] = data[i];
        biased |= bias[i] != 0;
    }
    if (biased)
        scores = make_binary(call, OP_ADD, scores, make_constant(call, F32, mask->shape, bias));
    return masked(call, scores, make_constant(call, BOOL, mask->shape, kept));
}

static bool is_rearrangement(const Node *node) {
    return node && (node->op == OP_RESHAPE || node->op == OP_BROADCAST || node->op == OP_PERMUTE ||
                    node->op == OP_SLICE);
}

// For a tensor that is chosen from 0 and -infinity at run time: where it is 0. Otherwise null.
static Value *kept_positions(Call *call, Value *mask, int depth) {
    const Node *node = mask->producer;
    if (!node || depth > MAX_MASK_DEPTH) return NULL;
    if (is_rearrangement(node)) {
        Value *kept = kept_positions(call, node_input(node, 0), depth + 1);
        return kept ? BUILD(call->b, node->op, node->attributes, kept) : NULL;
    }
    if (node->op != OP_WHERE) return NULL;
    Value *condition = node_input(node, 0), *kept = NULL;
    for (int side = 1; side <= 2 && !kept; side++) {
        if (!is_number(call, node_input(node, 3 - side), -INFINITY)) continue;
        Value *chosen = side == 1 ? condition : make_not(call, condition);
        Value *inner = kept_positions(call, node_input(node, side), depth + 1);
        if (inner) kept = make_binary(call, OP_MINIMUM, chosen, inner);
        if (is_number(call, node_input(node, side), 0)) kept = chosen;
    }
    return kept ? make_broadcast(call, kept, mask->shape) : NULL;
}

Value *make_sum_or_mask(Call *call, Value *x, Value *y) {
    Importer *importer = call->scope->importer;
    for (int side = 0; side < 2 && x->type == F32; side++) {
        Value *scores = side ? y : x, *mask = side ? x : y;
        const float *data = known_data(importer, mask);
        if (data && known_data(importer, scores)) break;
        Value *kept = data ? NULL : kept_positions(call, mask, 0);
        Value *sum = kept   ? masked(call, scores, kept)
                     : data ? add_constant_mask(call, scores, mask, data)
                            : NULL;
        if (sum) return sum;
    }
    return make_binary(call, OP_ADD, x, y);
}

Value *make_softmax(Call *call, Value *x, int axis) {
    int last = x->shape.rank - 1;
    if (last < 0) return make_scalar(call, F32, 1);
    Value *y = BUILD(call->b, OP_SOFTMAX, ATTRIBUTES(), build_move_axis(call->b, x, axis, last));
    return build_move_axis(call->b, y, last, axis);
}

static bool is_all_true(Call *call, const Value *flags) {
    const uint8_t *data = known_data(call->scope->importer, flags);
    for (int i = 0; data && i < value_elements(flags); i++)
        if (!data[i]) return false;
    return data != NULL;
}

// Attention's softmax, in which a row that is wholly masked gives zeros.
static Value *guarded_softmax(Call *call, Value *x) {
    int last = x->shape.rank - 1;
    const Node *mask = made_by(x, OP_WHERE);
    if (!mask || !is_number(call, node_input(mask, 2), -INFINITY))
        return make_softmax(call, x, last);
    Value *kept = node_input(mask, 0);
    Value *alive = make_reduce(call, OP_REDUCE_MAX, kept, MAX(kept->shape.rank - 1, 0));
    if (is_all_true(call, alive)) return make_softmax(call, x, last);
    // Such a row is left unmasked on the way, which keeps NaN out of the graph.
    x = masked(call, node_input(mask, 1),
               make_binary(call, OP_MAXIMUM, kept, make_not(call, alive)));
    return make_where(call, alive, make_softmax(call, x, last), make_scalar(call, F32, 0));
}

// The x of x == number, or null.
static Value *equated(Call *call, const Value *value, double number) {
    const Node *node = value ? made_by(value, OP_COMPARE) : NULL;
    bool matches = node && node->attributes.predicate == IS_EQUAL &&
                   is_number(call, node_input(node, 1), number);
    return matches ? node_input(node, 0) : NULL;
}

// where(not any(not (x == -infinity)), 0, softmax(x))
Value *match_guarded_softmax(Call *call, Value *condition, Value *if_true, Value *if_false) {
    const Node *softmax = made_by(if_false, OP_SOFTMAX);
    if (!softmax || !is_number(call, if_true, 0) ||
        !shape_equal(&if_false->shape, &call->result.shape))
        return NULL;
    const Value *alive = equated(call, condition, 0);
    const Node *any = alive ? made_by(alive, OP_REDUCE_MAX) : NULL;
    if (!any || shape_last(&alive->shape) != 1 ||
        value_elements(alive) * shape_last(&if_false->shape) != value_elements(if_false))
        return NULL;
    Value *x = equated(call, equated(call, node_input(any, 0), 0), -INFINITY);
    return x == node_input(softmax, 0) ? guarded_softmax(call, x) : NULL;
}

// For flags * -1e9, rearranged or not: where the flags are 0. Otherwise null.
static Value *unflagged_positions(Call *call, Value *bias, Value **score, int depth) {
    const Node *node = bias->producer;
    if (is_rearrangement(node) && depth < MAX_MASK_DEPTH) {
        Value *kept = unflagged_positions(call, node_input(node, 0), score, depth + 1);
        return kept ? BUILD(call->b, node->op, node->attributes, kept) : NULL;
    }
    for (int side = 0; side < 2 && made_by(bias, OP_MUL); side++) {
        Value *flags = node_input(node, side);
        *score = node_input(node, 1 - side);
        if (is_masking_score(call, *score) && shape_equal(&flags->shape, &bias->shape))
            return make_not(call, flags);
    }
    return NULL;
}

// The sum of scores and a large negative number at run time spans a range that no scale can hold.
static Value *with_chosen_mask(Call *call, Value *x, int axis) {
    const Node *sum = made_by(x, OP_ADD);
    Value *score, *kept = sum ? unflagged_positions(call, node_input(sum, 1), &score, 0) : NULL;
    if (!kept) return x;
    double number;
    // A row that is wholly masked keeps its scores, unless the number is so large that it absorbs
    // them.
    if (is_scalar_constant(call, score, &number) && number > ABSORBING_SCORE) {
        kept = build_reshape(call->b, kept, shape_with_rank(&kept->shape, x->shape.rank));
        kept = make_binary(call, OP_MAXIMUM, kept,
                           make_not(call, make_reduce(call, OP_REDUCE_MAX, kept, axis)));
    }
    return make_where(call, kept, node_input(sum, 0), make_scalar(call, F32, number));
}

// Where softmax follows, a large negative constant masks as well as -infinity does, as long as
// every row keeps a score.
static Value *with_true_mask(Call *call, Value *x, int axis) {
    const Node *node = x->producer;
    Value *kept = NULL, *scores = NULL;
    if (made_by(x, OP_WHERE) && is_masking_score(call, node_input(node, 1))) {
        kept = make_not(call, node_input(node, 0));
        scores = node_input(node, 2);
    } else if (made_by(x, OP_WHERE) && is_masking_score(call, node_input(node, 2))) {
        kept = node_input(node, 0);
        scores = node_input(node, 1);
    } else if (made_by(x, OP_ADD) && known_data(call->scope->importer, node_input(node, 1))) {
        Value *bias = node_input(node, 1);
        kept = make_compare(call, IS_LESS, make_scalar(call, F32, MASKING_SCORE), bias);
        if (is_all_true(call, kept)) return x;
        bias = make_where(call, kept, bias, make_scalar(call, F32, 0));
        scores = node_input(node, 0);
        if (!is_all_true(call, make_not(call, bias)))
            scores = make_binary(call, OP_ADD, scores, bias);
    }
    if (!kept) return with_chosen_mask(call, x, axis);
    kept = build_reshape(call->b, kept, shape_with_rank(&kept->shape, x->shape.rank));
    return is_all_true(call, make_reduce(call, OP_REDUCE_MAX, kept, axis))
               ? masked(call, scores, kept)
               : x;
}

static Value *import_softmax(Call *call) {
    Value *x = arg_float(call, "self");
    int axis = arg_axis(call, "dim", -1, x->shape.rank);
    return make_softmax(call, with_true_mask(call, x, axis), axis);
}

// With grouped queries, each head of the keys and values serves several.
static Value *for_each_head(Call *call, Value *x, const Value *query) {
    int axis = x->shape.rank - 3;
    if (!arg_flag(call, "enable_gqa", false) || axis < 0 || query->shape.rank < 3) return x;
    return make_repeated(call, x, axis, query->shape.dims[query->shape.rank - 3], true);
}

static Value *import_attention(Call *call) {
    if (arg_real(call, "dropout_p", 0) != 0) fail_training_mode(call);
    Value *query = arg_float(call, "query"),
          *key = for_each_head(call, arg_float(call, "key"), query);
    Value *value = for_each_head(call, arg_float(call, "value"), query);
    double scale = arg_real(call, "scale", 1 / sqrt(shape_last(&query->shape)));
    Value *scores =
        make_with_number(call, OP_MUL, make_matmul(call, query, make_transposed(call, key)), scale);
    if (arg_flag(call, "is_causal", false))
        scores = masked(call, scores, make_band(call, &scores->shape, -MAX_ELEMENTS, 0));
    if (arg_json(call, "attn_mask")) {
        Value *mask = arg_tensor(call, "attn_mask");
        scores =
            mask->type == BOOL ? masked(call, scores, mask) : make_sum_or_mask(call, scores, mask);
    }
    return make_matmul(
        call, guarded_softmax(call, with_true_mask(call, scores, scores->shape.rank - 1)), value);
}

const Operator attention_operators[] = {
    {"softmax.int _softmax", import_softmax},
    {"scaled_dot_product_attention", import_attention},
    {0},
};
