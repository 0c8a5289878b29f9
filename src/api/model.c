#include "wick/model.h"

#include "api/compiled.h"
#include "api/guard.h"
#include "quant/runner.h"
#include "quant/workers.h"

struct wick_model {
    Pool *pool;
    const Program *program;
    Runner *runner;
    wick_model_method *methods;
};

static const wick_model_port *describe_ports(Pool *pool, const Ports *ports) {
    wick_model_port *described = NEW_ARRAY(pool, wick_model_port, ports->count);
    for (int i = 0; i < user_port_count(ports); i++) {
        const Port *port = &ports->items[i];
        Shape shape = port_source_shape(port);
        described[i] = (wick_model_port){port->name,
                                         type_info[port->source_type].long_name,
                                         pool_copy(pool, shape.dims, sizeof shape.dims),
                                         shape.rank,
                                         port_source_bytes(port),
                                         port->value->quant.scale,
                                         port->value->quant.zero_point};
    }
    return described;
}

wick_model *wick_model_open(wick_context *context, const char *path) {
    GUARD(context, NULL);
    Pool *pool = pool_new(context);
    const Program *program = compiled_open(pool, path, options_new(pool)).program;
    wick_model *model = NEW(pool, wick_model);
    *model = (wick_model){pool, program, runner_new(pool, program),
                          NEW_ARRAY(pool, wick_model_method, program->methods.count)};
    for (int i = 0; i < program->methods.count; i++) {
        const Graph *graph = program->methods.items[i];
        model->methods[i] =
            (wick_model_method){graph->name, describe_ports(pool, &graph->inputs),
                                describe_ports(pool, &graph->outputs),
                                user_port_count(&graph->inputs), user_port_count(&graph->outputs)};
    }
    guard_leave(context);
    return model;
}

void wick_model_free(wick_model *model) {
    if (model) pool_free(model->pool);
}

const wick_model_method *wick_model_method_at(const wick_model *model, int index) {
    return index >= 0 && index < model->program->methods.count ? &model->methods[index] : NULL;
}

bool wick_model_call(wick_model *model, int method, const void *const *inputs,
                     void *const *outputs) {
    Context *cx = model->pool->cx;
    GUARD(cx, false);
    const wick_model_method *called = wick_model_method_at(model, method);
    if (!called)
        fail_usage(cx, "there is no method %d; give one from 0 to %d", method,
                   model->program->methods.count - 1);
    const Graph *graph = model->program->methods.items[method];
    for (int i = 0; i < called->input_count; i++)
        port_encode(cx, &graph->inputs.items[i], inputs[i], runner_input(model->runner, method, i));
    Pool *scratch = pool_new(cx);
    use_one_blas_thread(scratch);
    runner_call(model->runner, method, NULL, NULL);
    pool_free(scratch);
    for (int i = 0; i < called->output_count; i++)
        port_decode(cx, &graph->outputs.items[i], runner_output(model->runner, method, i),
                    outputs[i]);
    guard_leave(cx);
    return true;
}

void wick_model_reset(wick_model *model) {
    runner_reset(model->runner);
}

bool wick_folder_copy(wick_context *context, const char *from, const char *to) {
    GUARD(context, false);
    Pool *pool = pool_new(context);
    output_folder_write(context, to, output_folder_read(pool, from));
    pool_free(pool);
    guard_leave(context);
    return true;
}
