#include "support/samples.h"

#include <string.h>

#include "base/writer.h"
#include "eval/eval.h"

void random_fill(Random *random, void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) ((uint8_t *)data)[i] = (uint8_t)random_bits(random);
}

static double random_element(Random *random, const Value *value) {
    const TypeInfo *info = &type_info[value->type];
    if (value->type == F32) return random_real(random, -4, 4);
    if (info->bytes > 2) return random_int(random, -4, 60); // most are indices
    if (!random_int(random, 0, 15))
        return (double)(random_bits(random) & 1 ? info->min : info->max);
    return random_int(random, (int)info->min, (int)info->max);
}

void *random_value(Pool *pool, Random *random, const Value *value) {
    void *data = pool_alloc(pool, value_bytes(value), 1);
    for (int i = 0, count = value_elements(value); i < count; i++)
        element_set(value->type, data, i, random_element(random, value));
    return data;
}

const char *random_numbers(Pool *pool, Random *random, int count, int low, int high) {
    Writer out = {pool};
    for (int i = 0; i < count; i++)
        write_text(&out, i ? ",%d" : "%d", random_int(random, low, high));
    return written_text(&out);
}

void **reference_outputs(Pool *pool, const Graph *graph, const void **inputs) {
    void **outputs = NEW_ARRAY(pool, void *, graph->outputs.count);
    for (int i = 0; i < graph->outputs.count; i++)
        outputs[i] = pool_alloc(pool, value_bytes(graph->outputs.items[i].value), 1);
    evaluator_run(evaluator_new(pool, graph), inputs, outputs, NULL, NULL);
    return outputs;
}

Sample random_sample(Pool *pool, Random *random, const Graph *graph) {
    const void **inputs = NEW_ARRAY(pool, const void *, graph->inputs.count);
    for (int i = 0; i < graph->inputs.count; i++)
        inputs[i] = random_value(pool, random, graph->inputs.items[i].value);
    return (Sample){inputs, reference_outputs(pool, graph, inputs)};
}

void assert_same_elements(const Value *value, const void *actual, const void *expected,
                          const char *what) {
    size_t bytes = type_info[value->type].bytes;
    int count = value_elements(value), first = 0, wrong = 0;
    for (int i = count - 1; i >= 0; i--) {
        if (!memcmp((const char *)actual + i * bytes, (const char *)expected + i * bytes, bytes))
            continue;
        first = i;
        wrong++;
    }
    if (wrong)
        fail_msg(
            "%d of %d elements differ, first number %d: %.9g, where the reference has %.9g\n%s",
            wrong, count, first, element_get(value->type, actual, first),
            element_get(value->type, expected, first), what);
}
