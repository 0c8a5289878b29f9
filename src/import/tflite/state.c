// Variable tensors and resource variables, which become the program's state.
#include "import/tflite/importer.h"

TfliteState *state_named(Importer *im, const char *name) {
    if (im->step) fail(im->cx, "a loop cannot use a variable");
    TfliteState *state = map_get(&im->state_named, name);
    if (state) return state;
    state = NEW(im->file->scratch, TfliteState);
    state->name = name;
    map_put(&im->state_named, name, state);
    VEC_PUSH(im->file->scratch, &im->states, state);
    return state;
}

Value *state_read(Importer *im, TfliteState *state, Tensor declared) {
    if (state->current) return state->current;
    state->current = state->input =
        value_new(im->graph, declared.type, declared.shape, declared.quant);
    graph_add_input(im->graph, state->name, state->input)->is_state = true;
    return state->current;
}

void add_state_outputs(Importer *im) {
    for (int i = 0; i < im->states.count; i++) {
        const TfliteState *state = im->states.items[i];
        if (state->current != state->input)
            graph_add_output(im->graph, state->name, state->current)->is_state = true;
    }
}

static Value *initial_value(TfliteFile *file, Graph *graph, const Port *port) {
    const Value *state = port->value, *given = map_get(&file->initial_values, port->name);
    if (!given) {
        Value *zeros = build_filled(graph, state->type, state->shape, state->quant.zero_point);
        zeros->quant = state->quant;
        return zeros;
    }
    if (given->type != state->type || value_elements(given) != value_elements(state))
        fail(graph->pool->cx, "the first value of the variable '%s' has another type or size",
             port->name);
    return build_constant(graph, state->type, state->shape, state->quant, given->data);
}

void set_initial_state(TfliteFile *file, Graph *graph) {
    for (int i = user_port_count(&graph->inputs); i < graph->inputs.count; i++)
        graph->inputs.items[i].initial = initial_value(file, graph, &graph->inputs.items[i]);
}

CONVERTER(call_once) {
    enum { SUBGRAPH };
    if (im->initialising || im->step) fail(im->cx, "it cannot be nested");
    Importer *setup = tflite_open_subgraph(im->file, graph_new(im->graph->pool, "setup"),
                                           option_int(im, SUBGRAPH, 0));
    const char *key = pool_format(im->file->scratch, "subgraph %d", setup->subgraph);
    if (map_get(&im->file->done, key)) return;
    map_put(&im->file->done, key, setup);
    setup->initialising = true;
    tflite_convert_operators(setup);
}

CONVERTER(var_handle) {
    enum { CONTAINER, SHARED_NAME };
    const char *container = flat_string(im->options, CONTAINER);
    const char *name = pool_format(im->file->scratch, "%s%s%s", container, *container ? "/" : "",
                                   flat_string(im->options, SHARED_NAME));
    // The tensor's index was checked when the operator took its name from it.
    im->state_of[flat_int_at(im->outputs, 0)] = state_named(im, name);
}

TfliteState *operand_state(Importer *im, int index) {
    int64_t tensor = flat_int_at(im->inputs, index);
    if (tensor < 0 || tensor >= im->tensors.count || !im->state_of[tensor])
        fail(im->cx, "its input %d must be a variable", index);
    return im->state_of[tensor];
}

CONVERTER(read_variable) {
    set_result(im, 0, state_read(im, operand_state(im, 0), declared_result(im, 0)));
}

CONVERTER(assign_variable) {
    TfliteState *state = operand_state(im, 0);
    Value *value = operand(im, 1);
    if (im->initialising) {
        if (!value->data) fail(im->cx, "the first value of a variable must be constant");
        map_put(&im->file->initial_values, state->name, value);
        return;
    }
    state_read(im, state, (Tensor){value->type, value->shape, value->quant});
    const Value *model = state->input;
    value = keep_codes(im, value, (Tensor){model->type, model->shape, model->quant});
    state->current = build_reshape(im->b, value, model->shape);
}
