#include "eval/int64.h"

static bool converts_a_port(const Node *node) {
    return node->op == OP_CONVERT &&
           (node_input(node, 0)->type == I64 || node_result(node)->type == I64);
}

bool stands_for_int64(const Node *node, const Value *value) {
    return value->type == I32 && !is_quantised(&value->quant) &&
           (node->attributes.int64 || converts_a_port(node));
}

void check_int64(Context *cx, const Node *node, const double *numbers, int count) {
    for (int i = 0; i < count; i++) {
        if (fabs(numbers[i]) < INT32_MAX) continue;
        const char *place = !converts_a_port(node)           ? node_label(node)
                            : node_result(node)->type == I64 ? "an output"
                                                             : "an input";
        fail(cx,
             "%s has an int64 number that does not fit in 32 bits, which is all that wick gives "
             "it; keep it under 2^31 - 1 in size, or compute it in float or outside the model",
             place);
    }
}
