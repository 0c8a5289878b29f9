// run_pt2 MODEL.pt2 [--passes] [--text] [METHOD INPUTS OUTPUTS]
// Imports a model and runs the reference on each sample in INPUTS, with state carried between them.
// Both files are raw: for each sample, each user port's numbers as doubles.
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "eval/eval.h"
#include "import/pt2/pt2.h"
#include "ir/text.h"
#include "passes/manager.h"
#include "support/tool.h"

static void **port_buffers(Pool *pool, const Ports *ports) {
    void **buffers = NEW_ARRAY(pool, void *, ports->count);
    for (int i = 0; i < ports->count; i++) {
        const Port *port = &ports->items[i];
        buffers[i] = pool_alloc(pool, value_bytes(port->value), 1);
        if (port->initial) memcpy(buffers[i], port->initial->data, value_bytes(port->value));
    }
    return buffers;
}

static void run_samples(Pool *pool, const Graph *graph, Bytes samples, Writer *results) {
    Evaluator *evaluator = evaluator_new(pool, graph);
    void **inputs = port_buffers(pool, &graph->inputs),
         **outputs = port_buffers(pool, &graph->outputs);
    int input_count = user_port_count(&graph->inputs),
        output_count = user_port_count(&graph->outputs);
    const double *next = (const double *)samples.data, *end = next + samples.size / sizeof *next;
    while (next < end) {
        for (int i = 0; i < input_count; i++) {
            const Value *value = graph->inputs.items[i].value;
            if (end - next < value_elements(value)) fail(pool->cx, "the samples are cut short");
            for (int at = 0; at < value_elements(value); at++)
                element_set(value->type, inputs[i], at, *next++);
        }
        evaluator_run(evaluator, (const void *const *)inputs, outputs, NULL, NULL);
        for (int i = 0; i < output_count; i++) {
            const Value *value = graph->outputs.items[i].value;
            for (int at = 0; at < value_elements(value); at++)
                write_bytes(results, &(double){element_get(value->type, outputs[i], at)},
                            sizeof(double));
        }
        for (int i = output_count; i < graph->outputs.count; i++)
            memcpy(inputs[input_count + i - output_count], outputs[i],
                   value_bytes(graph->outputs.items[i].value));
    }
}

static bool take_flag(char ***next, const char *flag) {
    bool present = **next && !strcmp(**next, flag);
    *next += present;
    return present;
}

static void run(Pool *pool, char **arguments, int count) {
    if (!count)
        fail_usage(pool->cx,
                   "usage: run_pt2 MODEL.pt2 [--passes] [--text] [METHOD INPUTS OUTPUTS]");
    Program *program = import_pt2(pool->cx, arguments[0], file_read(pool, arguments[0]));
    arguments++;
    if (take_flag(&arguments, "--passes")) {
        Target target = target_named(pool->cx, "cortex-m55", NULL, NULL);
        pass_manager_run(pass_manager_new(pool->cx, target), STAGE_PREPARE, program);
    }
    Writer out = {pool};
    if (take_flag(&arguments, "--text")) {
        program_print(&out, program, NULL);
        fputs(written_text(&out), stdout);
    }
    if (!arguments[0] || !arguments[1] || !arguments[2]) return;
    Writer results = {pool};
    run_samples(pool, program->methods.items[program_method_index(program, arguments[0])],
                file_read(pool, arguments[1]), &results);
    file_write(pool->cx, arguments[2], written_bytes(&results));
}

int main(int argc, char **argv) {
    return tool_main(run, argc, argv);
}
