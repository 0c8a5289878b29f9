#include "import/size_limits.h"

#define GIGABYTE (UINT64_C(1) << 30)

// Four-bit weights grow eightfold as floats, and may then be reordered.
enum { GROWTH = 16, MAX_TENSOR_GIGABYTES = 8 };

static void lift_limit(void *cx) {
    ((Context *)cx)->ceiling = (Ceiling){0};
}

void limit_memory_for_reading(Pool *scratch, size_t file_bytes) {
    Context *cx = scratch->cx;
    pool_defer(scratch, lift_limit, cx);
    cx->ceiling = (Ceiling){
        cx->pool_bytes + GIGABYTE + (uint64_t)GROWTH * file_bytes,
        pool_format(scratch,
                    "the model's constants are over the limit of %d times its file, plus 1 GB; "
                    "export it with smaller inputs or tables",
                    GROWTH)};
}

static uint64_t bytes_of(Value *const *values, int count) {
    uint64_t bytes = 0;
    for (int i = 0; i < count; i++) bytes += value_bytes(values[i]);
    return bytes;
}

// A result stays until its last reader has run, or for good if it depends on constants alone.
static uint64_t most_result_bytes(Pool *pool, const Graph *graph) {
    int *readers = NEW_ARRAY(pool, int, graph->value_ids);
    bool *is_folded = NEW_ARRAY(pool, bool, graph->value_ids);
    uint64_t held = 0, most = 0;
    FOR_EACH_NODE (node, graph) {
        held += bytes_of(node->outputs.items, node->outputs.count);
        most = MAX(most, held);
        bool folds = true;
        for (int i = 0; i < node->inputs.count; i++) {
            const Value *input = node_input(node, i);
            if (input->data || is_folded[input->id]) continue;
            folds = false;
            if (input->producer && ++readers[input->id] == value_use_count(input))
                held -= value_bytes(input);
        }
        for (int i = 0; i < node->outputs.count; i++) is_folded[node->outputs.items[i]->id] = folds;
    }
    return most;
}

void check_tensor_total(const Program *program) {
    Pool *scratch = pool_new(program->pool->cx);
    uint64_t bytes = 0;
    for (int method = 0; method < program->methods.count; method++) {
        const Graph *graph = program->methods.items[method];
        Values constants = graph_constants(scratch, graph);
        bytes += bytes_of(constants.items, constants.count) + most_result_bytes(scratch, graph);
        for (int i = 0; i < graph->inputs.count; i++)
            bytes += value_bytes(graph->inputs.items[i].value);
    }
    if (bytes > MAX_TENSOR_GIGABYTES * GIGABYTE)
        fail(scratch->cx,
             "the model needs %.1f GB of tensors at once, which is over the limit of %d GB; export "
             "it with a smaller batch or input",
             (double)bytes / GIGABYTE, MAX_TENSOR_GIGABYTES);
    pool_free(scratch);
}
