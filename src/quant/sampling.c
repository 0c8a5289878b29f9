#include "quant/sampling.h"

#include "quant/workers.h"

// As many samples as there are workers, read and waiting to run.
typedef struct {
    Visitor visitor;
    Workers *workers;
    Pool *pool; // holds their inputs
    Sample samples[MAX_WORKERS];
    void *states[MAX_WORKERS];
    int count;
} Wave;

bool has_state(const Program *program) {
    for (int i = 0; i < program->methods.count; i++) {
        const Ports *inputs = &program->methods.items[i]->inputs;
        if (user_port_count(inputs) < inputs->count) return true;
    }
    return false;
}

// A custom operator with no kernel is the quantiser's own.
bool calls_user_code(const Program *program) {
    for (int i = 0; i < program->methods.count; i++) {
        FOR_EACH_NODE (node, program->methods.items[i])
            if (node->custom && node->custom->kernel) return true;
    }
    return false;
}

// Whether one sample takes less time than starting a thread for it would.
static bool is_tiny(const Program *program) {
    const double limit = 1 << 15;
    double elements = 0;
    for (int i = 0; i < program->methods.count; i++) {
        FOR_EACH_NODE (node, program->methods.items[i])
            for (int input = 0; input < node->inputs.count; input++)
                elements += value_elements(node_input(node, input));
    }
    return elements < limit;
}

static void run_job(void *user, Pool *pool, int index) {
    Wave *wave = user;
    if (!wave->states[index]) wave->states[index] = wave->visitor.start(wave->visitor.user, pool);
    wave->visitor.run(wave->states[index], &wave->samples[index]);
}

static void run_wave(Wave *wave) {
    workers_run(wave->workers, wave->count, run_job, wave);
    for (int i = 0; wave->visitor.collect && i < wave->count; i++)
        wave->visitor.collect(wave->states[i], &wave->samples[i]);
    pool_free(wave->pool);
    wave->pool = NULL;
    wave->count = 0;
}

void **read_inputs(Pool *pool, const Graph *graph, const Dataset *data, int sample) {
    void **inputs = NEW_ARRAY(pool, void *, graph->inputs.count);
    for (int i = 0; i < user_port_count(&graph->inputs); i++) {
        inputs[i] = pool_alloc(pool, port_source_bytes(&graph->inputs.items[i]), 1);
        data->read(data, sample, i, inputs[i]);
    }
    return inputs;
}

static int sample_count(const Sampling *sampling, int method) {
    int count = sampling->data && sampling->data[method] ? sampling->data[method]->count : 0;
    return sampling->limit ? MIN(count, sampling->limit) : count;
}

void visit_samples(const Program *program, Sampling sampling, Visitor visitor) {
    Context *cx = program->pool->cx;
    Pool *pool = pool_new(cx);
    bool sequence = has_state(program);
    bool in_turn = sequence || calls_user_code(program) || (!sampling.threads && is_tiny(program));
    Wave wave = {visitor, workers_new(pool, in_turn ? 1 : sampling.threads)};
    int total = 0, done = 0;
    for (int method = 0; method < program->methods.count; method++)
        total += sample_count(&sampling, method);
    for (int index = 0; done < total; index++) {
        for (int method = 0; method < program->methods.count; method++) {
            int count = sample_count(&sampling, method);
            if (index >= count) continue;
            const Dataset *data = sampling.data[method];
            int at = sequence ? index : (int)((int64_t)index * data->count / count);
            if (!wave.pool) wave.pool = pool_new(cx);
            wave.samples[wave.count++] =
                (Sample){method, index, count,
                         read_inputs(wave.pool, program->methods.items[method], data, at)};
            if (++done < total && wave.count < wave.workers->count) continue;
            run_wave(&wave);
            progress(cx, sampling.task, done, total);
        }
    }
    for (int i = 0; visitor.finish && i < MAX_WORKERS && wave.states[i]; i++)
        visitor.finish(wave.states[i]);
    pool_free(pool);
}

void run_sample(Context *cx, Runner *runner, const Graph *graph, const Sample *sample,
                Observer *observe, void *user) {
    for (int i = 0; i < user_port_count(&graph->inputs); i++)
        port_encode(cx, &graph->inputs.items[i], sample->inputs[i],
                    runner_input(runner, sample->method, i));
    runner_call(runner, sample->method, observe, user);
}
