// Writes model.c: constants, a table of layers, a schedule for each method, and one small loop.
#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/map.h"
#include "emit/c_parts.h"
#include "emit/c_runtime.h"

enum { WORDS_PER_LINE = 8, CHARACTERS_PER_WORD = 11 };

// Millions of words may come this way, which is too many for printf.
static void put_words(Source *source, Bytes bytes) {
    for (size_t at = 0; at < MAX(bytes.size, 1); at += sizeof(uint32_t)) {
        uint32_t word = 0;
        if (bytes.size) memcpy(&word, bytes.data + at, MIN(sizeof word, bytes.size - at));
        if (at / sizeof word % WORDS_PER_LINE == 0) write_bytes(&source->out, "\n    ", 5);
        char text[CHARACTERS_PER_WORD] = {'0', 'x', [10] = ','};
        for (int digit = 9; digit >= 2; digit--, word >>= 4)
            text[digit] = "0123456789abcdef"[word & 15];
        write_bytes(&source->out, text, sizeof text);
    }
    put(source, "\n};\n");
}

static void put_array(Source *source, const char *symbol, Bytes bytes, const char *section) {
    put(source, "\nstatic const uint32_t %s[] __attribute__((aligned(16)", symbol);
    if (section) put(source, ", section(\".%s\")", section);
    put(source, ")) = {");
    put_words(source, bytes);
}

// Equal contents share one array.
static const char *put_shared(Source *source, Map *arrays, const char *kind, int layer, Bytes bytes,
                              const char *section) {
    if (!bytes.size) return "NULL";
    char *symbol = map_get_bytes(arrays, bytes);
    if (symbol) return symbol;
    symbol = pool_format(source->out.pool, "%s_%d", kind, layer);
    map_put_bytes(arrays, bytes, symbol);
    put_array(source, symbol, bytes, section);
    return symbol;
}

static void put_layers(Source *source) {
    Pool *pool = source->out.pool;
    const Plan *plan = source->plan;
    for (int i = 0; i < plan->kernels.count; i++)
        put(source, "wick_kernel %s;\n", kernel_symbol(pool, plan->kernels.items[i], source->name));
    Writer rows = {pool};
    Map arrays = {pool};
    for (int i = 0; i < plan->layers.count; i++) {
        const PlannedLayer *layer = &plan->layers.items[i];
        const Variant *variant = layer->variant;
        const char *params = put_shared(source, &arrays, "params", i, variant->params, NULL);
        const char *weights =
            put_shared(source, &arrays, "weights", i, variant->constants, layer->section);
        const char *label = !layer->layer        ? "moves within the arena"
                            : layer->layer->node ? node_label(layer->layer->node)
                                                 : "copies a port";
        write_text(&rows, "    {%s, %s, %s, %#x}, /* %d: %s */\n",
                   kernel_symbol(pool, variant->kernel, source->name), params, weights,
                   layer->scratch, i, plain_text(pool, label));
    }
    put(source,
        "\nstatic const struct {\n    wick_kernel *kernel;\n    const void *params, *constants;\n"
        "    uint32_t scratch;\n"
        "} layers[] = {\n%s};\n",
        rows.size ? written_text(&rows) : "    {NULL, NULL, NULL, 0},\n");
}

static void put_bases(Source *source) {
    const Plan *plan = source->plan;
    int count = plan->further.count            ? WICK_FURTHER_MEMORY + plan->further.count
                : plan->state_bytes            ? WICK_STATE + 1
                : plan->constant_operands.size ? WICK_CONSTANTS + 1
                                               : WICK_ARENA + 1;
    put(source, "    uintptr_t bases[%d];\n    bases[WICK_ARENA] = (uintptr_t)arena;\n", count);
    if (plan->constant_operands.size)
        put(source, "    bases[WICK_CONSTANTS] = @_wick_base(WICK_CONSTANTS, operands);\n");
    if (plan->state_bytes) put(source, "    bases[WICK_STATE] = @_wick_base(WICK_STATE, state);\n");
    for (int i = 0; i < plan->further.count; i++)
        put(source, "    bases[%d] = @_wick_base(%d, %s_memory);\n", WICK_FURTHER_MEMORY + i,
            WICK_FURTHER_MEMORY + i, plan->further.items[i].name);
}

static void put_dispatcher(Source *source) {
    put(source,
        "\n#ifndef ^_HOOKS\n#define @_before_call(layer) ((void)0)\n"
        "#define @_after_call(layer, output) ((void)0)\n#endif\n"
        "\n/* Makes the next call if there is a cursor, and otherwise all of them. */\n"
        "static inline __attribute__((always_inline)) int follow(const uint32_t *schedule,\n"
        "        @_cursor *cursor, %s) {\n",
        memory_parameters(source->out.pool, source->plan, true));
    put_bases(source);
    put(source, "    @_wick_position position = {schedule, 0};\n"
                "    if (cursor) {\n"
                "        position.next += cursor->offset;\n"
                "        position.iteration = cursor->iteration;\n"
                "    }\n"
                "    wick_call call;\n"
                "    call.input[0] = call.input[1] = call.input[2] = arena;\n"
                "    int32_t layer;\n"
                "    int status = 0;\n"
                "    while ((layer = @_wick_next_call(&position, bases, &call)) >= 0) {\n"
                "        call.params = layers[layer].params;\n"
                "        call.constants = layers[layer].constants;\n"
                "        call.scratch = @_wick_pointer(bases, layers[layer].scratch);\n"
                "        @_before_call((int)layer);\n"
                "        status = layers[layer].kernel(&call);\n"
                "        @_after_call((int)layer, call.output);\n"
                "        if (status || cursor) break;\n"
                "    }\n"
                "    if (cursor) {\n"
                "        cursor->offset = (uint32_t)(position.next - schedule);\n"
                "        cursor->iteration = position.iteration;\n"
                "        cursor->done = status || @_wick_is_at_end(&position);\n"
                "    }\n"
                "    return status;\n"
                "}\n");
    const char *typed = memory_parameters(source->out.pool, source->plan, true);
    const char *untyped = memory_parameters(source->out.pool, source->plan, false);
    put(source,
        "\nstatic int run_schedule(const uint32_t *schedule, %s) {\n"
        "    return follow(schedule, NULL, %s);\n}\n"
        "\nstatic int step_schedule(const uint32_t *schedule, @_cursor *cursor, %s) {\n"
        "    return cursor->done ? 0 : follow(schedule, cursor, %s);\n}\n",
        typed, untyped, typed, untyped);
}

// Octal escapes carry any name through unchanged, and none can end the literal.
static void put_string(Source *source, const char *text) {
    put(source, "\"");
    for (const char *at = text ? text : ""; *at; at++) {
        const char character[] = {*at, 0};
        if (*plain_text(source->out.pool, character) == *at)
            put(source, "%c", *at);
        else
            put(source, "\\%03o", (unsigned char)*at);
    }
    put(source, "\"");
}

static void put_ports(Source *source, const char *infix, const char *kind, const Ports *ports,
                      const Address *addresses) {
    bool are_inputs = !strcmp(kind, "input");
    put(source, "\n%svoid *@%s_%s(void *arena, int index) {\n", are_inputs ? "" : "const ", infix,
        kind);
    if (!user_port_count(ports)) put(source, "    (void)arena;\n");
    put(source, "    switch (index) {\n");
    for (int i = 0; i < user_port_count(ports); i++)
        put(source, "    case %d: return (char *)arena + %zu;\n", i, address_offset(addresses[i]));
    put(source, "    default: return NULL;\n    }\n}\n");
    put(source, "\nint @%s_%s_index(const char *name) {\n    static const char *const names[] = {",
        infix, kind);
    for (int i = 0; i < user_port_count(ports); i++) {
        put_string(source, ports->items[i].name);
        put(source, ", ");
    }
    put(source, "NULL};\n    return index_of(names, name);\n}\n");
}

static void put_method(Source *source, int method) {
    Pool *pool = source->out.pool;
    const Plan *plan = source->plan;
    const PlannedMethod *planned = &plan->methods.items[method];
    const Graph *graph = plan->lowered->methods.items[method].graph;
    const char *infix = method_infix(pool, plan->lowered->program, method);
    const char *typed = memory_parameters(pool, plan, true);
    const char *untyped = memory_parameters(pool, plan, false);
    put(source, "\n/* %d calls, in the form that wick_steps.h describes. */\n",
        planned->steps.count);
    put(source, "static const uint32_t schedule_%d[] = {", method);
    put_words(source, planned->schedule);
    put(source,
        "\nint @%s_run(%s) {\n    return run_schedule(schedule_%d, %s);\n}\n"
        "\nint @%s_step(@_cursor *cursor, %s) {\n"
        "    return step_schedule(schedule_%d, cursor, %s);\n}\n",
        infix, typed, method, untyped, infix, typed, method, untyped);
    put_ports(source, infix, "input", &graph->inputs, planned->inputs);
    put_ports(source, infix, "output", &graph->outputs, planned->outputs);
}

static void put_reset(Source *source) {
    Bytes initial = source->plan->lowered->initial_state;
    size_t words = CEIL_DIV(initial.size, sizeof(uint32_t)), same = 1;
    while (same < initial.size && initial.data[same] == initial.data[0]) same++;
    bool is_uniform = same == initial.size;
    if (!is_uniform) put_array(source, "initial_state", initial, NULL);
    put(source,
        "\n/* The volatile keeps a compiler from calling the C library. */\n"
        "void @_reset(void *state) {\n"
        "    for (size_t i = 0; i < %zu; i++) ((volatile uint32_t *)state)[i] = ",
        words);
    if (is_uniform)
        put(source, "0x%08x;\n}\n", initial.data[0] * 0x01010101U);
    else
        put(source, "initial_state[i];\n}\n");
}

static Bytes emit_source(Pool *pool, const Plan *plan, const char *name) {
    Source source = {{pool}, plan, name};
    write_reserve(&source.out, plan->flash_bytes / sizeof(uint32_t) * (CHARACTERS_PER_WORD + 1));
    bool has_loops = false;
    for (int m = 0; m < plan->methods.count; m++) has_loops |= plan->methods.items[m].has_loops;
    put(&source,
        "/* Generated by wick " WICK_VERSION ". Compile it again instead of editing it. */\n"
        "#include \"model.h\"\n\n#define WICK_HAS_LOOPS %d\n#include \"wick_steps.h\"\n\n",
        has_loops);
    put_layers(&source);
    if (plan->constant_operands.size) put_array(&source, "operands", plan->constant_operands, NULL);
    if (plan->state_bytes) put_reset(&source);
    put_dispatcher(&source);
    put(&source, "\nstatic int index_of(const char *const *names, const char *name) {\n"
                 "    for (int i = 0; names[i]; i++)\n"
                 "        if (@_wick_same_text(names[i], name)) return i;\n"
                 "    return -1;\n}\n");
    for (int method = 0; method < plan->methods.count; method++) put_method(&source, method);
    return written_bytes(&source.out);
}

OutputFiles emit_c(Pool *pool, const Plan *plan, const char *name) {
    check_model_name(pool->cx, name);
    OutputFiles files = {0};
    VEC_PUSH(pool, &files, (OutputFile){"model.h", emit_header(pool, plan, name)});
    VEC_PUSH(pool, &files, (OutputFile){"model.c", emit_source(pool, plan, name)});
    if (strcasecmp(name, "model") != 0) {
        Writer alias = {pool};
        write_text(&alias, "/* For programs that hold several models. */\n#include \"model.h\"\n");
        VEC_PUSH(pool, &files,
                 (OutputFile){pool_format(pool, "%s.h", name), written_bytes(&alias)});
    }
    add_runtime_source(pool, &files, "wick_steps.h", name);
    for (int i = 0; i < plan->kernels.count; i++)
        if (plan->kernels.items[i]->source)
            add_runtime_source(pool, &files, path_file_name(plan->kernels.items[i]->source), name);
    return files;
}
