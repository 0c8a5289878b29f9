#include "support/networks.h"

#include <stdlib.h>
#include <string.h>

#include "backends/cortex_m/lower.h"
#include "ir/build.h"
#include "ir/verify.h"

enum { HEIGHT = 1, WIDTH, CHANNELS, MOST_ELEMENTS = 6000 };

typedef struct {
    Builder b;
    Random *random;
} Maker;

static const Quant codes = {.scale = 0.05F, .zero_point = -3};

static int between(const Maker *m, int low, int high) {
    return random_int(m->random, low, high);
}

static int size_of(const Value *x, int axis) {
    return x->shape.dims[axis];
}

// The weights' scale keeps the results about as spread out as the inputs.
static Value *convolve(const Maker *m, Op op, Value *x, int filters, int size,
                       Attributes attributes) {
    Graph *graph = m->b.graph;
    Shape shape = SHAPE(filters, size, MIN(size, 3), size_of(x, CHANNELS) / attributes.groups);
    Quant quant = {.scale = 1 / (64 * sqrtf((float)shape_product(&shape, 1, 4)))};
    Value *weights = build_constant(graph, I8, shape, quant, NULL);
    int8_t *numbers = pool_alloc(graph->pool, value_bytes(weights), 1);
    for (int i = 0; i < value_elements(weights); i++) numbers[i] = (int8_t)between(m, -127, 127);
    weights->data = numbers;
    return BUILD(&m->b, op, attributes, x, weights, build_filled(graph, I32, SHAPE(filters), 99));
}

static Value *same_conv(const Maker *m, Value *x, int filters, int size, int groups) {
    int rows = size / 2, columns = MIN(size, 3) / 2;
    return convolve(m, OP_CONV, x, filters, size,
                    ATTRIBUTES(.groups = groups, .padding = {rows, columns, rows, columns}));
}

static Value *any_conv(const Maker *m, Value *x) {
    int size = between(m, 1, 5), dilation = between(m, 1, 2), groups = 1,
        filters = between(m, 1, 16);
    if (!between(m, 0, 2)) groups = filters = size_of(x, CHANNELS);
    int top = between(m, 0, 3), lacking = (size - 1) * dilation + 1 - size_of(x, HEIGHT) - top;
    int bottom = between(m, 0, 3), stride = between(m, 2, 6) / 2;
    return convolve(m, OP_CONV, x, filters, size,
                    ATTRIBUTES(.groups = groups, .stride = {size_of(x, HEIGHT) > 8 ? stride : 1, 1},
                               .dilation = {dilation, 1},
                               .padding = {top, 1, MAX(bottom, lacking), 1}));
}

static Value *pool_block(const Maker *m, Value *x) {
    int stride = between(m, 1, 2);
    return BUILD(&m->b, between(m, 0, 1) ? OP_MAX_POOL : OP_AVERAGE_POOL,
                 ATTRIBUTES(.window = {3, 3}, .stride = {stride, 1}, .padding = {1, 1, 1, 1}), x);
}

static Value *inverted_residual(const Maker *m, Value *x, int wide) {
    Value *y = same_conv(m, same_conv(m, x, wide, 1, 1), wide, 3, wide);
    return BUILD(&m->b, OP_ADD, ATTRIBUTES(), x, same_conv(m, y, size_of(x, CHANNELS), 1, 1));
}

static Value *residual(const Maker *m, Value *x) {
    if (between(m, 0, 1)) return inverted_residual(m, x, between(m, 4, 32));
    Value *y = same_conv(m, x, between(m, 1, 12), 3, 1);
    return BUILD(&m->b, OP_ADD, ATTRIBUTES(), same_conv(m, y, size_of(x, CHANNELS), 3, 1), x);
}

// The branches are made side by side, which is the worst order for memory.
static Value *branches(const Maker *m, Value *x) {
    Value *left = same_conv(m, x, between(m, 2, 24), 1, 1);
    Value *right = same_conv(m, x, between(m, 2, 24), 1, 1);
    int axis = between(m, 0, 3) ? CHANNELS : between(m, HEIGHT, WIDTH), filters = between(m, 1, 6);
    left = same_conv(m, left, filters, 3, 1);
    right = same_conv(m, right, filters, 5, 1);
    if (axis == CHANNELS && between(m, 0, 1))
        return BUILD(&m->b, OP_CONCAT, ATTRIBUTES(.axis = axis), left, x, right);
    return BUILD(&m->b, OP_CONCAT, ATTRIBUTES(.axis = axis), right, left);
}

// Each layer reads all that came before, as in a DenseNet.
static Value *dense_block(const Maker *m, Value *x) {
    Attributes channels = ATTRIBUTES(.axis = CHANNELS);
    Value *first = same_conv(m, x, between(m, 1, 8), 1, 1);
    Value *second = same_conv(m, first, between(m, 1, 8), 3, 1);
    Value *third = same_conv(m, BUILD(&m->b, OP_CONCAT, channels, first, second), 4, 3, 1);
    return BUILD(&m->b, OP_CONCAT, channels, first, second, third);
}

// The columns are the heads, and the rows the tokens.
static Value *attention(const Maker *m, Value *x) {
    if (size_of(x, HEIGHT) > 32) return x;
    Value *heads = build_move_axis(&m->b, x, WIDTH, HEIGHT);
    Value *scores = BUILD(&m->b, OP_MATMUL, ATTRIBUTES(.transposed = 1), heads, heads);
    Value *mixed = BUILD(&m->b, OP_MATMUL, ATTRIBUTES(), scores, heads);
    return build_move_axis(&m->b, mixed, WIDTH, HEIGHT);
}

static Value *crop(const Maker *m, Value *x) {
    int axis = between(m, HEIGHT, CHANNELS), begin = between(m, 0, size_of(x, axis) / 3);
    return build_slice(&m->b, x, axis, begin, (size_of(x, axis) - begin + 1) * 2 / 3);
}

static Value *pad(const Maker *m, Value *x) {
    int before = between(m, 0, 2), after = between(m, 1, 2);
    return BUILD(&m->b, OP_PAD, ATTRIBUTES(.before = {0, before, 1}, .after = {0, after, 0, 1}), x);
}

static Value *rearrange(const Maker *m, Value *x) {
    int height = size_of(x, HEIGHT), width = size_of(x, WIDTH), channels = size_of(x, CHANNELS);
    if (!between(m, 0, 3)) return build_move_axis(&m->b, x, WIDTH, HEIGHT);
    return build_reshape(&m->b, x,
                         between(m, 0, 1) ? SHAPE(1, width, height, channels)
                                          : SHAPE(1, height * width, 1, channels));
}

static Value *upsample(const Maker *m, Value *x) {
    Shape shape = SHAPE(1, 2 * size_of(x, HEIGHT), size_of(x, WIDTH), size_of(x, CHANNELS));
    if (between(m, 0, 1))
        return BUILD(&m->b, between(m, 0, 1) ? OP_RESIZE_NEAREST : OP_RESIZE_BILINEAR,
                     ATTRIBUTES(.shape = shape), x);
    return convolve(m, OP_CONV_TRANSPOSE, x, size_of(x, CHANNELS), 3,
                    ATTRIBUTES(.shape = shape, .stride = {2, 1}, .padding = {1, 1}));
}

static Value *mean(const Maker *m, Value *x) {
    return BUILD(&m->b, OP_MEAN, ATTRIBUTES(.reduced = {0, 1, 1, 0}), x);
}

static Value *gate(const Maker *m, Value *x) {
    Value *summary = same_conv(m, mean(m, x), size_of(x, CHANNELS), 1, 1);
    return BUILD(&m->b, OP_SUB, ATTRIBUTES(), x, summary);
}

static Value *subtract_constant(const Maker *m, Value *x) {
    Value *constant = build_constant(m->b.graph, I8, x->shape, codes, NULL);
    constant->data = random_value(m->b.graph->pool, m->random, constant);
    return BUILD(&m->b, OP_SUB, ATTRIBUTES(), x, constant);
}

static Program *start_network(Pool *pool, Maker *m, Shape shape) {
    Program *program = program_new(pool->cx);
    pool_adopt(pool, program->pool);
    m->b.graph = program_add_method(program, "forward");
    graph_add_input(m->b.graph, "x", value_new(m->b.graph, I8, shape, codes));
    return program;
}

static Value *add_state(const Maker *m, Value *x) {
    Graph *graph = m->b.graph;
    Value *initial =
        build_constant(graph, I8, x->shape, x->quant, random_value(graph->pool, m->random, x));
    Port *port = graph_add_input(graph, "memory", value_like(graph, x));
    port->is_state = true;
    port->initial = initial;
    return BUILD(&m->b, OP_ADD, ATTRIBUTES(), x, port->value);
}

Program *random_network(Pool *pool, Random *random, int blocks) {
    static Value *(*const kinds[])(const Maker *, Value *) = {
        any_conv,   any_conv, any_conv,          any_conv,    residual, residual,
        pool_block, branches, branches,          crop,        pad,      gate,
        rearrange,  upsample, subtract_constant, dense_block, attention};
    Maker m = {.random = random};
    int height = between(&m, 6, 28), width = between(&m, 2, 8);
    Program *program = start_network(pool, &m, SHAPE(1, height, width, between(&m, 1, 4)));
    Value *x = m.b.graph->inputs.items[0].value, *state = NULL;
    for (int i = 0; i < blocks; i++) {
        m.b.origin.path = pool_format(program->pool, "block.%d", i);
        bool is_large = value_elements(x) > MOST_ELEMENTS;
        x = is_large ? crop(&m, x) : kinds[between(&m, 0, COUNT_OF(kinds) - 1)](&m, x);
        if (!between(&m, 0, 15)) graph_add_output(m.b.graph, m.b.origin.path, x);
        if (!state && !between(&m, 0, 20)) x = state = add_state(&m, x);
    }
    graph_add_output(m.b.graph, "y", between(&m, 0, 2) ? x : mean(&m, x));
    if (state) graph_add_output(m.b.graph, "memory", state)->is_state = true;
    verify_program(program);
    return program;
}

Program *residual_network(Pool *pool, int blocks, int size, int channels) {
    Maker m = {.random = &(Random){1}};
    Program *program = start_network(pool, &m, SHAPE(1, size, size, channels));
    Value *x = m.b.graph->inputs.items[0].value;
    for (int i = 0; i < blocks; i++) {
        m.b.origin.path = pool_format(program->pool, "block.%d", i);
        x = inverted_residual(&m, x, 4 * channels);
    }
    graph_add_output(m.b.graph, "y", x);
    return program;
}

Lowered *lower_for(Pool *pool, const Program *program, const char *cpu) {
    return lower_program(pool, program, &(LowerOptions){target_named(pool->cx, cpu, NULL, NULL)});
}

Lowered *lower_for_host(Pool *pool, const Program *program) {
    Target target = target_named(pool->cx, "cortex-m3", NULL, NULL), below_every_set = target;
    below_every_set.isa = (Isa)(ISA_SCALAR - 1);
    Lowered *lowered = lower_program(pool, program, &(LowerOptions){below_every_set});
    lowered->target = target;
    return lowered;
}

size_t least_ram(Pool *pool, const Lowered *lowered, PlanOptions options) {
    options.ram = 1;
    assert_fails(pool->cx, "the least that would do is --ram ",
                 plan_program(pool, lowered, &options));
    return strtoul(strstr(pool->cx->error, "--ram ") + strlen("--ram "), NULL, 10);
}

PlanOptions random_budget(Pool *pool, Random *random, const Lowered *lowered) {
    PlanOptions options = {.step_cycles = random_int(random, 0, 3) ? 0 : 20000};
    for (int i = 0; i < 2 && !random_int(random, 0, 3); i++)
        VEC_PUSH(pool, &options.memories,
                 (Memory){i ? "slower" : "tcm", random_int(random, 1, 3000)});
    int kind = random_int(random, 0, 5);
    if (kind) options.ram = least_ram(pool, lowered, options);
    if (kind > 2) options.ram += random_int(random, 0, (int)options.ram * (kind - 2) / 3);
    return options;
}

Sample first_sample(Pool *pool, Random *random, const Graph *graph) {
    Sample sample = random_sample(pool, random, graph);
    if (user_port_count(&graph->inputs) == graph->inputs.count) return sample;
    for (int i = user_port_count(&graph->inputs); i < graph->inputs.count; i++)
        sample.inputs[i] = graph->inputs.items[i].initial->data;
    sample.outputs = reference_outputs(pool, graph, sample.inputs);
    return sample;
}
