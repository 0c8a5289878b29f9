#include "quant/compare.h"

#include <string.h>

#include "base/map.h"
#include "quant/encoding.h"

double sqnr_of(const Fidelity *fidelity) {
    if (fidelity->noise == 0) return 200;
    double decibels = 10 * log10(fidelity->signal / fidelity->noise);
    return isnan(decibels) ? -200 : CLAMP(decibels, -200, 200);
}

// Of the source's numbers a and the errors e. A fitted gain removes the part of e that follows a.
typedef struct {
    double aa, ae, ee;
} Moments;

typedef struct {
    const Value *source, *quantised;
    int first, channels; // its moments: one for each channel if it is equalised
} Pair;

typedef struct {
    VEC(Pair) pairs; // the layers, then the outputs
    int layer_count, moment_count;
    int *by_source, *by_quantised; // a pair's index plus 1, by value id
    Moments *totals;
} Matching;

typedef struct {
    const Program *source, *quantised;
    Matching *methods;
    int most_moments;
} Job;

typedef struct {
    const Job *job;
    Pool *pool, *sample_pool;
    Runner *source, *quantised;
    const Matching *matching;
    const void **kept; // the source's values, by pair
    Moments *moments;
} Worker;

static void add_pair(Pool *pool, Matching *m, const Value *source, const Value *quantised,
                     int channels) {
    VEC_PUSH(pool, &m->pairs, (Pair){source, quantised, m->moment_count, channels});
    m->moment_count += channels;
}

static void match_value(Pool *pool, Matching *m, const Map *names, const Value *value) {
    if (!value->name) return;
    size_t length = strlen(value->name), suffix = strlen(EQUALISED_SUFFIX);
    bool equalised = length > suffix && !strcmp(value->name + length - suffix, EQUALISED_SUFFIX);
    const Value *source = map_get(names, value->name);
    if (source) equalised = false;
    if (equalised)
        source = map_get_bytes(names, (Bytes){(const uint8_t *)value->name, length - suffix});
    if (!source || value_elements(source) != value_elements(value) || m->by_source[source->id])
        return;
    add_pair(pool, m, source, value, equalised ? shape_last(&value->shape) : 1);
    m->by_source[source->id] = m->by_quantised[value->id] = m->pairs.count;
}

static void match_layers(Pool *pool, Matching *m, const Graph *source, const Graph *quantised) {
    Map names = {pool};
    for (int i = 0; i < source->inputs.count; i++) {
        Value *value = source->inputs.items[i].value;
        if (value->name) map_put(&names, value->name, value);
    }
    FOR_EACH_NODE (node, source) {
        for (int i = 0; i < node->outputs.count; i++) {
            Value *value = node->outputs.items[i];
            if (value->name) map_put(&names, value->name, value);
        }
    }
    for (int i = 0; i < quantised->inputs.count; i++)
        match_value(pool, m, &names, quantised->inputs.items[i].value);
    FOR_EACH_NODE (node, quantised) {
        for (int i = 0; i < node->outputs.count; i++)
            match_value(pool, m, &names, node->outputs.items[i]);
    }
}

static Matching match(Pool *pool, const Graph *source, const Graph *quantised, bool with_layers) {
    Matching m = {.by_source = NEW_ARRAY(pool, int, source->value_ids),
                  .by_quantised = NEW_ARRAY(pool, int, quantised->value_ids)};
    if (with_layers) match_layers(pool, &m, source, quantised);
    m.layer_count = m.pairs.count;
    int outputs = user_port_count(&source->outputs);
    bool alike = outputs == user_port_count(&quantised->outputs);
    for (int i = 0; alike && i < outputs; i++) {
        add_pair(pool, &m, source->outputs.items[i].value, quantised->outputs.items[i].value, 1);
        const Pair *pair = &m.pairs.items[m.pairs.count - 1];
        alike = value_elements(pair->source) == value_elements(pair->quantised);
    }
    if (!alike)
        fail(pool->cx, "the source model's outputs are not the compiled model's; compile it again");
    m.totals = NEW_ARRAY(pool, Moments, m.moment_count);
    return m;
}

static double real_at(const Value *value, const void *data, int index) {
    double number = element_get(value->type, data, index);
    if (value->quant.scale == 0) return number;
    return (float)(number - value->quant.zero_point) * value->quant.scale;
}

// The input of a table or a softmax is cut off on purpose, where that makes no difference.
static bool saturates_freely(const Value *value) {
    const Node *user = value_only_user(value);
    return user && value->quant.scale != 0 && (user->op == OP_TABLE || user->op == OP_SOFTMAX);
}

static void measure(Worker *w, const Pair *pair, const void *source, const void *quantised) {
    const Value *value = pair->quantised;
    Range range = {-INFINITY, INFINITY};
    if (saturates_freely(value)) range = range_of_encoding((Encoding){value->type, value->quant});
    for (int i = 0, count = value_elements(pair->source), channel = 0; i < count; i++) {
        Moments *moments = &w->moments[pair->first + channel];
        channel = channel + 1 < pair->channels ? channel + 1 : 0;
        double a = real_at(pair->source, source, i);
        if (!(fabs(a) < 1e30)) continue; // a mask
        a = CLAMP(a, range.low, range.high);
        double error = real_at(value, quantised, i) - a;
        if (a <= MASK_LEVEL && value->type == F32 && fabs(error) < -1e-3 * a) continue; // likewise
        moments->aa += a * a, moments->ae += a * error, moments->ee += error * error;
    }
}

static void keep_source(void *user, const Value *value, const void *data) {
    Worker *w = user;
    int pair = w->matching->by_source[value->id];
    if (pair) w->kept[pair - 1] = pool_copy(w->sample_pool, data, value_bytes(value));
}

static void measure_layer(void *user, const Value *value, const void *data) {
    Worker *w = user;
    int pair = w->matching->by_quantised[value->id];
    if (pair) measure(w, &w->matching->pairs.items[pair - 1], w->kept[pair - 1], data);
}

// In the source's axis order, but still as codes.
static const void *output_in_order(Worker *w, const Runner *runner, const Program *program,
                                   int method, int index) {
    Port port = program->methods.items[method]->outputs.items[index];
    port.source_type = port.value->type;
    void *data = pool_alloc(w->sample_pool, value_bytes(port.value), 1);
    port_decode(w->pool->cx, &port, runner_output(runner, method, index), data);
    return data;
}

static void *start(void *user, Pool *pool) {
    const Job *job = user;
    Worker *w = NEW(pool, Worker);
    *w = (Worker){job, pool, NULL, runner_new(pool, job->source), runner_new(pool, job->quantised)};
    w->kept = NEW_ARRAY(pool, const void *, job->most_moments);
    w->moments = NEW_ARRAY(pool, Moments, job->most_moments);
    return w;
}

static void run(void *state, const Sample *sample) {
    Worker *w = state;
    const Job *job = w->job;
    Context *cx = w->pool->cx;
    int method = sample->method;
    const Matching *m = w->matching = &job->methods[method];
    memset(w->moments, 0, m->moment_count * sizeof *w->moments);
    w->sample_pool = pool_new(cx);
    run_sample(cx, w->source, job->source->methods.items[method], sample, keep_source, w);
    run_sample(cx, w->quantised, job->quantised->methods.items[method], sample, measure_layer, w);
    for (int i = 0; i < m->pairs.count - m->layer_count; i++)
        measure(w, &m->pairs.items[m->layer_count + i],
                output_in_order(w, w->source, job->source, method, i),
                output_in_order(w, w->quantised, job->quantised, method, i));
    pool_free(w->sample_pool);
}

static void collect(void *state, const Sample *sample) {
    const Worker *w = state;
    const Matching *m = &w->job->methods[sample->method];
    for (int i = 0; i < m->moment_count; i++) {
        m->totals[i].aa += w->moments[i].aa;
        m->totals[i].ae += w->moments[i].ae;
        m->totals[i].ee += w->moments[i].ee;
    }
}

static Fidelity fidelity_of(const Matching *m, const Pair *pair) {
    Fidelity fidelity = {pair->quantised->name, pair->quantised->producer};
    for (const Moments *at = m->totals + pair->first; at < m->totals + pair->first + pair->channels;
         at++) {
        double excess = pair->channels > 1 && at->aa > 0 ? fmax(at->ae / at->aa, 0) : 0;
        double noise = fmax(at->ee - excess * at->ae, 0) / ((1 + excess) * (1 + excess));
        fidelity.signal += at->aa;
        fidelity.noise += isnan(at->ee) ? INFINITY : noise;
    }
    return fidelity;
}

static Comparison comparison_of(Pool *pool, const Matching *m, const Graph *quantised) {
    Comparison comparison = {0};
    for (int i = 0; i < m->pairs.count; i++) {
        Fidelity fidelity = fidelity_of(m, &m->pairs.items[i]);
        if (i < m->layer_count) {
            VEC_PUSH(pool, &comparison.layers, fidelity);
        } else {
            fidelity.name = quantised->outputs.items[i - m->layer_count].name;
            VEC_PUSH(pool, &comparison.outputs, fidelity);
        }
    }
    return comparison;
}

static bool take_same_inputs(const Graph *a, const Graph *b) {
    int count = user_port_count(&a->inputs);
    bool same = count == user_port_count(&b->inputs);
    for (int i = 0; same && i < count; i++)
        same = port_source_bytes(&a->inputs.items[i]) == port_source_bytes(&b->inputs.items[i]);
    return same;
}

Comparison *compare_methods(Pool *pool, const Program *source, const Program *quantised,
                            Sampling sampling, bool with_layers) {
    int count = quantised->methods.count;
    Job job = {source, quantised, NEW_ARRAY(pool, Matching, count)};
    for (int i = 0; i < count; i++) {
        if (source->methods.count != count ||
            !take_same_inputs(source->methods.items[i], quantised->methods.items[i]))
            fail(pool->cx,
                 "the source model's inputs are not the compiled model's; compile it again");
        job.methods[i] =
            match(pool, source->methods.items[i], quantised->methods.items[i], with_layers);
        job.most_moments = MAX(job.most_moments, job.methods[i].moment_count);
    }
    visit_samples(source, sampling, (Visitor){&job, start, run, collect});
    Comparison *comparisons = NEW_ARRAY(pool, Comparison, count);
    for (int i = 0; i < count; i++)
        comparisons[i] = comparison_of(pool, &job.methods[i], quantised->methods.items[i]);
    return comparisons;
}

Comparison compare_programs(Pool *pool, const Program *source, const Program *quantised, int method,
                            const Dataset *data) {
    const Dataset **all = NEW_ARRAY(pool, const Dataset *, quantised->methods.count);
    all[method] = data;
    return compare_methods(pool, source, quantised, (Sampling){"comparing", all}, true)[method];
}
