#include "support/rewrites.h"

#include <stdio.h>
#include <string.h>

#include "support/samples.h"

enum { RANDOM_MARK = 77 };

void *random_data(Pool *pool, Random *random, const Value *value) {
    const TypeInfo *type = &type_info[value->type];
    void *data = pool_alloc(pool, value_bytes(value), 1);
    for (int i = 0, count = value_elements(value); i < count; i++)
        element_set(value->type, data, i,
                    value->type == F32
                        ? random_real(random, -1, 1)
                        : random_int(random, (int)MAX(type->min, -999), (int)MIN(type->max, 999)));
    return data;
}

Program *parse_with_random_constants(Pool *pool, const char *text) {
    Writer marked = {pool};
    for (const char *at = text; *at; at++)
        write_text(&marked, *at == '?' ? "%d" : "%c", *at == '?' ? RANDOM_MARK : *at);
    Program *program = parse_text(pool, written_text(&marked));
    Random random = {1};
    for (int i = 0; i < program->methods.count; i++) {
        Values constants = graph_constants(pool, program->methods.items[i]);
        for (int j = 0; j < constants.count; j++) {
            Value *constant = constants.items[j];
            if (element_get(constant->type, constant->data, 0) == RANDOM_MARK)
                constant->data = random_data(program->pool, &random, constant);
        }
    }
    return program;
}

const char *operator_names(Pool *pool, const Graph *graph) {
    Writer out = {pool};
    FOR_EACH_NODE (node, graph) write_text(&out, out.size ? " %s" : "%s", node_op_name(node));
    return written_text(&out);
}

static void **results_of(Pool *pool, const Graph *graph) {
    Random random = {2};
    const void **inputs = NEW_ARRAY(pool, const void *, graph->inputs.count);
    for (int i = 0; i < graph->inputs.count; i++)
        inputs[i] = random_data(pool, &random, graph->inputs.items[i].value);
    return reference_outputs(pool, graph, inputs);
}

static bool is_near(const Value *value, const void *a, const void *b, double tolerance) {
    if (tolerance == 0) return !memcmp(a, b, value_bytes(value));
    for (int i = 0; i < value_elements(value); i++) {
        double x = element_get(value->type, a, i), y = element_get(value->type, b, i);
        if (!(fabs(x - y) <= tolerance * (1 + fabs(x)))) return false;
    }
    return true;
}

void assert_same_results(Pool *pool, const Graph *before, const Graph *after, double tolerance) {
    assert_int_equal(before->outputs.count, after->outputs.count);
    void **expected = results_of(pool, before), **actual = results_of(pool, after);
    for (int i = 0; i < before->outputs.count; i++) {
        const Value *old = before->outputs.items[i].value, *new = after->outputs.items[i].value;
        if (old->type == new->type && shape_equal(&old->shape, &new->shape) &&
            is_near(old, expected[i], actual[i], tolerance))
            continue;
        fprintf(stderr, "%s\nbecame\n%s", graph_text(pool, before), graph_text(pool, after));
        fail_msg("output %d differs", i);
    }
}
