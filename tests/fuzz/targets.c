#include "fuzz/targets.h"

#include <stdlib.h>
#include <string.h>

#include "api/pipeline.h"
#include "emit/wick_file.h"
#include "import/pt2/pt2.h"
#include "import/pte/pte.h"
#include "import/tflite/tflite.h"
#include "ir/text.h"
#include "support/modules.h"
#include "support/npu_sample.h"

// Larger programs would only make each try slow.
enum { MOST_NODES = 256, MOST_NODES_TO_FUSE = 12, MOST_ELEMENTS = 1 << 16, MOST_MEMORY = 1 << 16 };

static bool is_small(const Program *program) {
    int64_t elements = 0;
    for (int i = 0; i < program->methods.count; i++) {
        const Graph *graph = program->methods.items[i];
        if (graph->node_count > MOST_NODES) return false;
        for (int j = 0; j < graph->inputs.count; j++)
            elements += value_elements(graph->inputs.items[j].value);
        for (int j = 0; j < graph->outputs.count; j++)
            elements += value_elements(graph->outputs.items[j].value);
        FOR_EACH_NODE (node, graph) {
            elements += value_elements(node_result(node));
            for (int j = 0; j < node->inputs.count; j++)
                elements += value_elements(node_input(node, j));
        }
    }
    return elements <= MOST_ELEMENTS;
}

static const char *random_data_file(Pool *pool, const Port *port) {
    const char *path = path_join(pool, folder_temporary(pool), "data.npy");
    const Value *x = port->value;
    npy_write(pool->cx, path, npy_type_of(x->type), x->shape.rank, x->shape.dims,
              random_value(pool, &(Random){1}, x));
    return path;
}

// A float model stays so, or is calibrated, or must do with the scales that it has.
static Options *options_for(Pool *pool, const Program *program, uint32_t choice) {
    Options *options = options_new(pool);
    const Ports *inputs = &program->methods.items[0]->inputs;
    // With plenty of RAM the planner does not search for fusions, which is slow under sanitizers.
    if (program->methods.items[0]->node_count > MOST_NODES_TO_FUSE)
        options_set(options, "ram", "16M");
    if (program->quantised || choice % 4 == 0) return options;
    if (choice % 4 == 1 && user_port_count(inputs) == 1) {
        options_set(options, "calibrate", random_data_file(pool, inputs->items));
        options_set(options, "min-sqnr", "-100");
    } else {
        options_set(options, "precision", "float32");
    }
    return options;
}

// All that `wick compile` and `wick run` do with a model. The input picks the settings.
static void compile_and_run(Pool *pool, Program *program, Bytes input) {
    static const char *const cores[] = {"cortex-m0", "cortex-m3", "cortex-m4", "cortex-m55"};
    if (!is_small(program)) return;
    uint32_t choice = wick_crc32(input.data, input.size);
    const char *npu = NULL;
    FOR_EACH_NODE (node, program->methods.items[0])
        if (node->npu) npu = npu_payload_target(pool, node->npu->commands);
    const char *core = npu ? "cortex-m55" : cores[choice % COUNT_OF(cores)];
    Target target = target_named(pool->cx, core, NULL, npu);
    PassManager *manager = pass_manager_new(pool->cx, target);
    Options *options = options_for(pool, program, choice >> 8);
    transform_program(manager, program, options);
    lower_to_build(manager, program, options, NULL);
    for (int i = 0; i < program->methods.count; i++)
        random_sample(pool, &(Random){0}, program->methods.items[i]);
}

static void read_pt2(Pool *pool, Bytes input) {
    compile_and_run(pool, import_pt2(pool->cx, "model", zip_from_entries(pool, input)), input);
}

static void read_tflite(Pool *pool, Bytes input) {
    compile_and_run(pool, import_tflite(pool->cx, input), input);
}

static void read_pte(Pool *pool, Bytes input) {
    compile_and_run(pool, import_pte(pool->cx, input), input);
}

static void read_text(Pool *pool, Bytes input) {
    const char *text = pool_format(pool, "%.*s", (int)input.size, (const char *)input.data);
    Program *program = program_parse(pool->cx, text, input);
    program->quantised = true;
    compile_and_run(pool, program, input);
}

// A checksum stops accidents only, so the checks behind it must hold on their own.
static Bytes with_checksums(Pool *pool, Bytes input) {
    uint8_t *copy = pool_copy(pool, input.data, input.size);
    wick_file_header *device = (wick_file_header *)copy;
    Bytes file = {copy, input.size};
    if (file.size < sizeof *device || device->bytes < sizeof *device || device->bytes > file.size)
        return file;
    device->checksum = wick_file_checksum(device);
    size_t at = ROUND_UP((size_t)device->bytes, WICK_FILE_ALIGN);
    if (at + sizeof(HostHeader) > file.size) return file;
    HostHeader *host = (HostHeader *)(copy + at);
    host->checksum =
        wick_crc32(&host->record_bytes, file.size - at - offsetof(HostHeader, record_bytes));
    return file;
}

static void read_wick(Pool *pool, Bytes input) {
    WickFile file = wick_file_read(pool, with_checksums(pool, input));
    Program *program = wick_file_program(pool->cx, &file);
    program->quantised = true;
    compile_and_run(pool, program, input);
}

static void read_as_device(Pool *pool, Bytes input) {
    Bytes file = with_checksums(pool, input);
    wick_module module;
    int error = wick_module_load(&module, file.data, file.size, host_kernels);
    if (error) fail(pool->cx, "the loader gives %#x", error);
    if (is_runnable(&module, MOST_MEMORY)) run_module(pool, &module, NULL, "");
}

static void read_npy(Pool *pool, Bytes input) {
    const char *path = path_join(pool, folder_temporary(pool), "array.npy");
    file_write(pool->cx, path, input);
    NpyArray array = npy_open(pool, path);
    npy_shape_text(pool, array.rank, array.dims);
    npy_read(&array, 0, array.elements, NEW_ARRAY(pool, double, array.elements));
}

// The constants and then the payload.
static void read_payload(Pool *pool, Bytes input) {
    enum { ARENA_BYTES = 4096 };
    uint32_t constant_bytes = 0;
    if (input.size < sizeof constant_bytes) fail(pool->cx, "there is no payload");
    memcpy(&constant_bytes, input.data, sizeof constant_bytes);
    Bytes rest = {input.data + sizeof constant_bytes, input.size - sizeof constant_bytes};
    constant_bytes = MIN(constant_bytes, rest.size);
    Bytes payload = {rest.data + constant_bytes, rest.size - constant_bytes};
    NpuMemory regions[] = {{pool_copy(pool, rest.data, constant_bytes), constant_bytes, true},
                           {pool_alloc(pool, ARENA_BYTES, 1), ARENA_BYTES},
                           {pool_alloc(pool, ARENA_BYTES, 1), ARENA_BYTES}};
    random_fill(&(Random){1}, regions[1].data, ARENA_BYTES);
    npu_payload_target(pool, payload);
    npu_list(&(Writer){pool}, payload);
    npu_run(pool->cx, payload, regions, COUNT_OF(regions));
}

const FuzzTarget fuzz_targets[] = {
    {"pt2", read_pt2, ".pt2", entries_from_zip, .is_text = true},
    {"tflite", read_tflite, ".tflite"},
    {"pte", read_pte, ".pte"},
    {"wick", read_wick, .make_seeds = seed_wick_files},
    {"loader", read_as_device, .make_seeds = seed_device_parts},
    {"npy", read_npy, .make_seeds = seed_arrays, .is_text = true},
    {"text", read_text, .make_seeds = seed_texts, .is_text = true},
    {"npu", read_payload, .make_seeds = seed_payloads},
    {0},
};

bool fuzz_accepts(const FuzzTarget *target, Bytes input) {
    Context *cx = context_new();
    Guard guard;
    if (CATCH(cx, &guard)) {
        if (!*cx->error) abort(); // a refusal must say why
        context_free(cx);
        return false;
    }
    target->read(pool_new(cx), input);
    guard_leave(cx);
    context_free(cx);
    return true;
}
