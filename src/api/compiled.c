#include "api/compiled.h"

#include <string.h>

#include "device/fvp.h"
#include "emit/wick_file.h"
#include "import/size_limits.h"
#include "quant/sampling.h"
#include "quant/workers.h"

Compiled compiled_open(Pool *pool, const char *path, const Options *options) {
    const char *file = path;
    if (!path_has_extension(path, ".wick") || path_is_folder(path)) {
        folder_metadata(pool, path);
        file = path_join(pool, path, "model.wick");
    }
    Bytes contents = file_read(pool, file);
    subject_push(pool->cx, file);
    WickFile stored = wick_file_read(pool, contents);
    Pool *reading = pool_new(pool->cx);
    limit_memory_for_reading(reading, contents.size);
    Program *program = wick_file_program(pool->cx, &stored);
    pool_free(reading);
    pool_adopt(pool, program->pool);
    check_tensor_total(program);
    options = with_recorded_image_options(pool, options, program);
    int method = program_method_index(program, option_text(options, OPT_METHOD, NULL));
    subject_pop(pool->cx);
    return (Compiled){pool,
                      options,
                      path,
                      program,
                      stored.target,
                      method,
                      program->methods.items[method],
                      stored.device_part ? (int)stored.device_part->layers.count : -1};
}

static void **port_buffers(Pool *pool, const Ports *ports) {
    void **buffers = NEW_ARRAY(pool, void *, ports->count);
    for (int i = 0; i < user_port_count(ports); i++)
        buffers[i] = pool_alloc(pool, value_bytes(ports->items[i].value), 1);
    return buffers;
}

static Calls new_calls(const Compiled *model, int count) {
    Calls calls = {NEW_ARRAY(model->pool, Invocation, count), count};
    for (int i = 0; i < count; i++)
        calls.items[i] = (Invocation){model->method,
                                      .outputs = port_buffers(model->pool, &model->graph->outputs)};
    return calls;
}

Calls calls_from_data(const Compiled *model, const Dataset *data) {
    const Ports *ports = &model->graph->inputs;
    Calls calls = new_calls(model, data->count);
    for (int sample = 0; sample < data->count; sample++) {
        void **inputs = port_buffers(model->pool, ports);
        calls.items[sample].inputs = (const void *const *)inputs;
        Pool *scratch = pool_new(model->pool->cx);
        for (int i = 0; i < user_port_count(ports); i++) {
            void *source = pool_alloc(scratch, port_source_bytes(&ports->items[i]), 1);
            data->read(data, sample, i, source);
            port_encode(scratch->cx, &ports->items[i], source, inputs[i]);
        }
        pool_free(scratch);
    }
    return calls;
}

// Codes cover their whole range. Plain integers, which are often indices, stay small.
static double random_element(const Value *value, uint32_t *state) {
    *state = *state * 1664525U + 1013904223U;
    double unit = *state / 0x1p32;
    const TypeInfo *type = &type_info[value->type];
    if (value->type == F32) return 2 * unit - 1;
    if (!is_quantised(&value->quant)) return floor(unit * (double)MIN(type->max, 15) + 0.5);
    return floor((double)type->min + unit * ((double)type->max - (double)type->min + 1));
}

Calls calls_at_random(const Compiled *model, int count) {
    const Ports *ports = &model->graph->inputs;
    Calls calls = new_calls(model, count);
    uint32_t state = 1;
    for (int sample = 0; sample < count; sample++) {
        void **inputs = port_buffers(model->pool, ports);
        calls.items[sample].inputs = (const void *const *)inputs;
        for (int i = 0; i < user_port_count(ports); i++) {
            const Value *value = ports->items[i].value;
            for (int at = 0, end = value_elements(value); at < end; at++)
                element_set(value->type, inputs[i], at, random_element(value, &state));
        }
    }
    return calls;
}

Calls calls_with_same_inputs(const Compiled *model, Calls calls) {
    Calls again = new_calls(model, calls.count);
    for (int i = 0; i < calls.count; i++) again.items[i].inputs = calls.items[i].inputs;
    return again;
}

typedef struct {
    const Compiled *model;
    const Invocation *calls;
    Observer *observe;
    void *user;
    int worker_count;
    Runner *runners[MAX_WORKERS];
} HostCalls;

static void make_call(void *user, Pool *pool, int index) {
    HostCalls *host = user;
    const Compiled *model = host->model;
    const Graph *graph = model->graph;
    const Invocation *call = &host->calls[index];
    Runner **runner = &host->runners[index % host->worker_count];
    if (!*runner) *runner = runner_new(pool, model->program);
    for (int i = 0; i < user_port_count(&graph->inputs); i++)
        memcpy(runner_input(*runner, model->method, i), call->inputs[i],
               value_bytes(graph->inputs.items[i].value));
    runner_call(*runner, model->method, host->observe, host->user);
    for (int i = 0; i < user_port_count(&graph->outputs); i++)
        memcpy(call->outputs[i], runner_output(*runner, model->method, i),
               value_bytes(graph->outputs.items[i].value));
}

void call_on_host(const Compiled *model, Calls calls, Observer *observe, void *user) {
    enum { PROGRESS_STEPS = 50 };
    Pool *scratch = pool_new(model->pool->cx);
    bool in_turn = observe || has_state(model->program) || calls_user_code(model->program);
    Workers *workers = workers_new(scratch, in_turn ? 1 : 0);
    HostCalls host = {model, NULL, observe, user, workers->count};
    int step = ROUND_UP(CEIL_DIV(calls.count, PROGRESS_STEPS), workers->count);
    for (int done = 0, count; done < calls.count; done += count) {
        count = MIN(step, calls.count - done);
        host.calls = calls.items + done;
        workers_run(workers, count, make_call, &host);
        progress(scratch->cx, "running on the host", done + count, calls.count);
    }
    pool_free(scratch);
}

static const Corstone *corstone_of(const Compiled *model) {
    if (!option_is(model->options, OPT_ON, "fvp")) return NULL;
    if (!model->target.npu || !path_is_folder(model->path))
        fail_usage(model->pool->cx, "--on fvp needs a folder compiled with --npu; use --on qemu");
    fvp_require(model->pool, model->target.npu);
    option_required(model->options, OPT_DRIVER);
    Corstone corstone = {model->path, model->target.npu, model->options->values[OPT_DRIVER]};
    return pool_copy(model->pool, &corstone, sizeof corstone);
}

DeviceRun device_run_of(const Compiled *model, Calls calls) {
    return (DeviceRun){
        model->path,
        {.compiler = option_text(model->options, OPT_CC, NULL), .corstone = corstone_of(model)},
        .invocations = calls.items,
        .count = calls.count,
        .checked = model->options->values[OPT_CHECKED].count};
}
