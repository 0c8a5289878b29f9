#include "import/known.h"

#include "eval/eval.h"

// `by_id` has, for each value, null until a value is examined, then its data or this mark.
static const char varies;

static const void *examined(const Known *known, const Value *value) {
    if (value->data) return value->data;
    if (!value->producer || value->producer->op == OP_CUSTOM || value->producer->npu)
        return &varies;
    return known->by_id.items[value->id];
}

static void evaluate(Known *known, const Node *node) {
    const void **inputs = NEW_ARRAY(known->pool, const void *, node->inputs.count);
    void **outputs = NEW_ARRAY(known->pool, void *, node->outputs.count);
    for (int i = 0; i < node->inputs.count; i++) inputs[i] = examined(known, node_input(node, i));
    for (int i = 0; i < node->outputs.count; i++) {
        const Value *output = node->outputs.items[i];
        outputs[i] = pool_alloc(known->pool, value_bytes(output), 1);
        known->by_id.items[output->id] = outputs[i];
    }
    evaluate_node(known->pool->cx, node, inputs, outputs);
}

// The first input that is not yet known to be constant, or null.
static Value *first_open_input(const Known *known, const Node *node) {
    for (int i = 0; i < node->inputs.count; i++) {
        const void *data = examined(known, node_input(node, i));
        if (!data || data == &varies) return node_input(node, i);
    }
    return NULL;
}

const void *known_contents(Known *known, const Value *value) {
    while (known->by_id.count < known->graph->value_ids) VEC_PUSH(known->pool, &known->by_id, NULL);
    // A stack of its own, since a chain of nodes can be longer than the call stack allows.
    VEC(const Value *) pending = {0};
    if (!examined(known, value)) VEC_PUSH(known->pool, &pending, value);
    while (pending.count) {
        const Value *top = pending.items[pending.count - 1];
        const Value *open = first_open_input(known, top->producer);
        if (open && !examined(known, open)) {
            VEC_PUSH(known->pool, &pending, open);
            continue;
        }
        if (open) {
            known->by_id.items[top->id] = &varies;
        } else {
            evaluate(known, top->producer);
        }
        pending.count--;
    }
    const void *data = examined(known, value);
    return data == &varies ? NULL : data;
}
