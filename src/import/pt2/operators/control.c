// Higher-order operators, whose subgraphs are inlined, and checks that have no place on a device.
// Their arguments have no names.
#include "import/pt2/expressions.h"

enum { MAX_NESTING = 32 };

typedef VEC(Slot *) Slots;

static json_t *argument_at(const Call *call, size_t index) {
    const json_t *inputs = json_member(call->cx, call->json, "inputs", JSON_ARRAY);
    return json_member(call->cx, json_array_get(inputs, index), "arg", JSON_OBJECT);
}

// A slot for each operand from `first` on, and null for a number.
static Slots read_operands(Call *call, size_t first) {
    Slots operands = {0};
    for (size_t at = first; at < json_array_size(json_object_get(call->json, "inputs")); at++) {
        json_t *argument = argument_at(call, at);
        const json_t *list = json_object_get(argument, "as_tensors");
        for (size_t i = 0; i < json_array_size(list); i++)
            VEC_PUSH(call->pool, &operands,
                     slot_named(call->scope, json_text(call->cx, json_array_get(list, i), "name")));
        if (!list) VEC_PUSH(call->pool, &operands, slot_of(call->scope, argument));
    }
    return operands;
}

static Slots inline_graph(Call *call, size_t graph_at, Slots operands) {
    Context *cx = call->cx;
    if (call->scope->depth == MAX_NESTING)
        fail(cx, "subgraphs nest deeper than the limit of %d", MAX_NESTING);
    const json_t *subgraph = json_member(cx, argument_at(call, graph_at), "as_graph", JSON_OBJECT);
    Scope inner = {call->scope->importer,
                   json_member(cx, subgraph, "graph", JSON_OBJECT),
                   {call->pool},
                   call->scope->depth + 1};
    const json_t *inputs = json_member(cx, inner.json, "inputs", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *tensor = json_object_get(json_array_get(inputs, i), "as_tensor");
        if (!tensor) continue;
        require(call, i < (size_t)operands.count && operands.items[i],
                "a tensor for each input of its graph");
        map_put(&inner.slots, json_text(cx, tensor, "name"), operands.items[i]);
    }
    import_nodes(&inner);

    Slots results = {0};
    const json_t *outputs = json_member(cx, inner.json, "outputs", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        Slot *result = slot_of(&inner, json_array_get(outputs, i));
        if (result) VEC_PUSH(call->pool, &results, result);
    }
    require(call, results.count == call->outputs.count, "a result for each output of its graph");
    return results;
}

// The variant is the position of the graph. Everything stays float32 under autocast.
static Value *import_wrapper(Call *call) {
    Slots results = inline_graph(call, call->variant, read_operands(call, call->variant + 1));
    for (int i = 0; i < results.count; i++)
        VEC_PUSH(call->pool, &call->forwarded, results.items[i]);
    return NULL;
}

// Both branches run, since the schedule is static.
static Value *import_cond(Call *call) {
    Slot *predicate = slot_of(call->scope, argument_at(call, 0));
    Value *condition = predicate ? slot_value(call, predicate)
                                 : make_scalar(call, BOOL, number_of(call, argument_at(call, 0)));
    require(call, condition && value_elements(condition) == 1, "one condition");
    condition = build_reshape(call->b, make_cast(call, condition, BOOL), (Shape){0});
    Slots operands = read_operands(call, 3);
    Slots if_true = inline_graph(call, 1, operands), if_false = inline_graph(call, 2, operands);
    const uint8_t *decided = known_data(call->scope->importer, condition);
    for (int i = 0; i < if_true.count; i++) {
        Value *first = slot_value(call, if_true.items[i]),
              *second = slot_value(call, if_false.items[i]);
        if (!first || !second) refuse(call, "a result is empty");
        add_result(call, decided ? (*decided ? first : second)
                                 : make_where(call, condition, first, second));
    }
    return NULL;
}

static Value *import_check(Call *call) {
    (void)call;
    return NULL;
}

const Operator control_operators[] = {
    {"higher_order.wrap_with_set_grad_enabled", import_wrapper, 1},
    {"higher_order.wrap_with_autocast", import_wrapper, 4},
    {"higher_order.cond", import_cond},
    {"_assert_tensor_metadata _assert_scalar _assert_async _assert_async.msg", import_check},
    {"sym_constrain_range sym_constrain_range_for_size", import_check},
    {"_nested_tensor_from_mask_left_aligned", import_check},
    {0},
};
