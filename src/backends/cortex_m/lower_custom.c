#include "backends/cortex_m/lowering.h"

// A user's kernel gets its operands whole, in one call. Its params are their element counts.
void lower_custom(Lowering *l) {
    const Node *node = l->node;
    if (!node->custom || !node->custom->kernel)
        fail(l->pool->cx,
             "the custom operator '%s' has no kernel; compile with the program that defines it",
             node_op_name(node));
    if (node->inputs.count > WICK_MAX_INPUTS || node->outputs.count != 1)
        fail(l->pool->cx, "a custom kernel has one result and at most %d inputs", WICK_MAX_INPUTS);
    enum { STACK_ALLOWANCE = 256 };
    Kernel *kernel = NEW(l->pool, Kernel);
    *kernel = (Kernel){.name = node->custom->kernel, .stack_bytes = STACK_ALLOWANCE};
    const Value *result = node_result(node);
    Variant variant = {kernel, .row_cycles = value_elements(result), .row_multiple = 1,
                       .footprint.rows = 1};
    variant.footprint.output =
        wick_access_whole(value_bytes(result), type_info[result->type].bytes);
    Slab inputs[WICK_MAX_INPUTS], home = result_slab(l), out = dense_target(l, &home);
    uint32_t *counts = NEW_ARRAY(l->pool, uint32_t, 1 + WICK_MAX_INPUTS);
    counts[0] = (uint32_t)value_elements(result);
    for (int i = 0; i < node->inputs.count; i++) {
        const Value *input = node_input(node, i);
        inputs[i] = dense_slab(l, input_slab(l, i));
        counts[1 + i] = (uint32_t)value_elements(input);
        variant.footprint.input[i] =
            wick_access_whole(value_bytes(input), type_info[input->type].bytes);
    }
    variant.params = (Bytes){(const uint8_t *)counts, (1 + WICK_MAX_INPUTS) * sizeof *counts};
    Layer *layer = NEW(l->pool, Layer);
    layer->node = node;
    VEC_PUSH(l->pool, &layer->variants, variant);
    layer_add(l, layer, &out, inputs, node->inputs.count);
    add_copy(l, &home, &out);
}
