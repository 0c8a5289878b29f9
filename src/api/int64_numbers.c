// Finds, at compile time, the int64 numbers that the device's int32 would get wrong.
#include "api/pipeline.h"
#include "eval/int64.h"
#include "quant/sampling.h"

// True if the method computes with int64.
static bool check_constants(Context *cx, const Graph *graph) {
    bool has_int64 = false;
    FOR_EACH_NODE (node, graph) {
        has_int64 |= node->attributes.int64;
        for (int input = 0; input < node->inputs.count; input++) {
            const Value *x = node_input(node, input);
            if (!x->data || !stands_for_int64(node, x)) continue;
            for (int i = 0, end = value_elements(x); i < end; i++)
                check_int64(cx, node, &(double){element_get(I32, x->data, i)}, 1);
        }
    }
    return has_int64;
}

typedef struct {
    Context *cx;
    const Program *program;
    Runner *runner;
} Checker;

static void *start(void *program, Pool *pool) {
    return pool_copy(pool, &(Checker){pool->cx, program, runner_new(pool, program)},
                     sizeof(Checker));
}

static void run(void *state, const Sample *sample) {
    const Checker *checker = state;
    run_sample(checker->cx, checker->runner, checker->program->methods.items[sample->method],
               sample, NULL, NULL);
}

void check_int64_numbers(const Program *program, const Dataset *const *data) {
    bool has_int64 = false;
    for (int i = 0; i < program->methods.count; i++)
        has_int64 |= check_constants(program->pool->cx, program->methods.items[i]);
    if (has_int64 && data)
        visit_samples(program, (Sampling){"checking integers", data},
                      (Visitor){(void *)program, start, run});
}
