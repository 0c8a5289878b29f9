#include "quant/quantise.h"

#include "quant/draft.h"

static bool has_floats(const Graph *graph) {
    FOR_EACH_NODE (node, graph)
        if (touches_floats(node)) return true;
    for (int i = 0; i < graph->inputs.count; i++)
        if (graph->inputs.items[i].value->type == F32) return true;
    return false;
}

static bool has_layers_to_quantise(const Draft *draft, const Graph *graph) {
    FOR_EACH_NODE (node, graph)
        if (touches_floats(node) && node_facts(draft, node)->precision != F32) return true;
    return false;
}

// Whether there is data to calibrate on. A source that has scales of its own can do without.
static bool check_for_data(const Draft *draft) {
    bool found = false;
    for (int i = 0; i < draft->program->methods.count; i++) {
        const Graph *graph = draft->program->methods.items[i];
        found |= draft->data[i] != NULL;
        if (draft->data[i] || draft->has_given || !has_layers_to_quantise(draft, graph)) continue;
        bool several = draft->program->methods.count > 1;
        fail(draft->pool->cx,
             "%s is float, and quantising it needs data; pass --calibrate with a few dozen typical "
             "inputs, or keep it in float with --precision float32",
             several ? pool_format(draft->pool, "the method '%s'", graph->name) : "the model");
    }
    return found;
}

static void check_inputs(const Draft *draft, const Graph *graph, const Dataset *data) {
    int count = user_port_count(&graph->inputs);
    bool varies = !count;
    for (int i = 0; i < count; i++) {
        const Port *port = &graph->inputs.items[i];
        const Facts *facts = facts_of(draft, port->value);
        const Statistics *s = &facts->statistics;
        if (s->invalid || (s->masked && !isfinite(facts->floor)))
            fail(draft->pool->cx,
                 "%s: the data for '%s' has a number that is not finite (NaN or infinity); remove "
                 "those samples",
                 data->name, port->name);
        varies |= s->varies;
    }
    if (!varies)
        fail(draft->pool->cx,
             "%s: the data is constant, so it shows no range; calibrate on real samples",
             data->name);
}

// Such as a recurrent state that is passed in, and was left at zero in every sample.
static void note_constant_inputs(const Draft *draft, const Graph *graph, const Dataset *data) {
    for (int i = 0; i < user_port_count(&graph->inputs); i++) {
        const Port *port = &graph->inputs.items[i];
        const Facts *facts = facts_of(draft, port->value);
        if (port->value->type == F32 && port->value->users.count && !facts->statistics.varies &&
            !facts->may_be_masked && has_layers_to_quantise(draft, graph))
            note(draft->pool->cx,
                 "%s: '%s' is %g throughout, so other values of it may be clipped; if it varies in "
                 "use, calibrate on samples in which it does",
                 data->name, port->name, facts->statistics.first);
    }
}

static const Node *first_invalid_layer(const Draft *draft, const Graph *graph) {
    FOR_EACH_NODE (node, graph)
        if (node_facts(draft, node)->statistics.invalid) return node;
    return NULL;
}

static void check_outputs(const Draft *draft, const Graph *graph, const Dataset *data) {
    for (int i = 0; i < graph->outputs.count; i++) {
        const Port *port = &graph->outputs.items[i];
        if (!facts_of(draft, port->value)->statistics.invalid) continue;
        const Node *layer = first_invalid_layer(draft, graph);
        fail(
            draft->pool->cx,
            "%s: the float model's result is not finite on %s; check that the data is scaled as in "
            "training",
            layer ? node_label(layer) : port->name, data->name);
    }
}

static void learn_from_data(Draft *draft) {
    if (refines(draft, REFINE_EQUALISATION) && !draft->has_given) equalise(draft);
    if (refines(draft, REFINE_ROUNDING)) plan_patch_samples(draft);
    find_output_parts(draft);
    calibrate(draft);
    choose_ranges(draft);
    for (int i = 0; i < draft->program->methods.count; i++) {
        if (!draft->data[i]) continue;
        check_inputs(draft, draft->program->methods.items[i], draft->data[i]);
        note_constant_inputs(draft, draft->program->methods.items[i], draft->data[i]);
        check_outputs(draft, draft->program->methods.items[i], draft->data[i]);
    }
    keep_drowned_numbers(draft);
    round_weights(draft);
}

static void note_float_layers(const Draft *draft) {
    LayerNames names = {{draft->pool}};
    FOR_EACH_DRAFT_NODE (node, draft) {
        if (!touches_floats(node) || node->op == OP_CONVERT ||
            node_facts(draft, node)->precision == F32 || working_type(draft, node) != F32)
            continue;
        name_layer(&names, node_label(node));
    }
    if (names.count)
        note(draft->pool->cx,
             "the model gives no scales for %s, so they run in float; --calibrate would quantise "
             "them",
             written_text(&names.text));
}

void quantise_program(Program *program, const QuantOptions *options) {
    bool floats = false;
    for (int i = 0; i < program->methods.count; i++)
        floats |= has_floats(program->methods.items[i]);
    if (!floats && !options->precision_count) return;
    Pool *pool = pool_new(program->pool->cx);
    Draft *draft = draft_new(pool, program, options);
    assign_precisions(draft);
    if (!floats) {
        note(pool->cx, "the model is quantised already, so --precision changes nothing");
        pool_free(pool);
        return;
    }
    adopt_given_scales(draft);
    collapse_curves(draft);
    check_weights(draft);
    bool has_data = check_for_data(draft);
    if (has_data)
        learn_from_data(draft);
    else
        choose_ranges(draft);
    group_values(draft);
    Program *lowered = has_data ? lower_accurately(draft, program) : lower_draft(draft);
    if (draft->has_given) note_float_layers(draft);
    for (int i = 0; i < program->methods.count; i++)
        program->methods.items[i] = graph_clone(program->pool, lowered->methods.items[i]);
    program_free(lowered);
    pool_free(pool);
}
