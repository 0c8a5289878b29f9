#include <string.h>

#include "base/map.h"
#include "emit/debug_record.h"
#include "emit/wick_file.h"
#include "ir/text.h"

_Static_assert((int)MAX_RANK == WICK_MAX_RANK, "a port's shape is written as it is");

static uint32_t add_aligned(Writer *out, const void *data, size_t bytes, size_t align) {
    write_align(out, align);
    if (out->size + bytes >= WICK_TOO_LARGE)
        fail(out->pool->cx, "the model is too large for a .wick file, whose parts hold 1 GB each");
    write_bytes(out, data, bytes);
    return (uint32_t)(out->size - bytes);
}

static wick_file_list add_list(Writer *out, const void *records, size_t count,
                               size_t record_bytes) {
    return (wick_file_list){add_aligned(out, records, count * record_bytes, sizeof(uint32_t)),
                            count};
}

static uint32_t add_name(Writer *out, const char *name) {
    return add_aligned(out, name ? name : "", name ? strlen(name) + 1 : 1, 1);
}

// Equal contents are stored once.
static void add_shared(Writer *out, Map *stored, Bytes contents, uint32_t *offset) {
    const uint32_t *earlier = contents.size ? map_get_bytes(stored, contents) : NULL;
    *offset = earlier ? *earlier : add_aligned(out, contents.data, contents.size, WICK_FILE_ALIGN);
    if (contents.size) map_put_bytes(stored, contents, offset);
}

static wick_file_list add_kernels(Writer *out, const Plan *plan) {
    uint32_t names[WICK_MAX_KERNELS];
    if (plan->kernels.count > WICK_MAX_KERNELS)
        fail(out->pool->cx, "the model uses %d kernels, and a .wick file holds %d; split the model",
             plan->kernels.count, WICK_MAX_KERNELS);
    for (int i = 0; i < plan->kernels.count; i++)
        names[i] = add_name(out, plan->kernels.items[i]->name);
    return add_list(out, names, plan->kernels.count, sizeof *names);
}

static wick_file_list add_layers(Writer *out, const Plan *plan) {
    wick_file_layer *layers = NEW_ARRAY(out->pool, wick_file_layer, plan->layers.count);
    Map stored = {out->pool};
    for (int i = 0; i < plan->layers.count; i++) {
        const Variant *variant = plan->layers.items[i].variant;
        while (strcmp(plan->kernels.items[layers[i].kernel]->name, variant->kernel->name) != 0)
            layers[i].kernel++;
        layers[i].scratch = plan->layers.items[i].scratch;
        add_shared(out, &stored, variant->params, &layers[i].params);
    }
    size_t end_of_params = ROUND_UP(out->size, WICK_FILE_ALIGN) + WICK_MAX_PARAMS_BYTES;
    for (int i = 0; i < plan->layers.count; i++)
        add_shared(out, &stored, plan->layers.items[i].variant->constants, &layers[i].constants);
    // The loader does not know the size of any params, and so wants room for the largest.
    write_zeros(out, MAX(out->size, end_of_params) - out->size);
    return add_list(out, layers, plan->layers.count, sizeof *layers);
}

static wick_file_list add_ports(Writer *out, const Ports *ports, const Address *addresses) {
    wick_port *records = NEW_ARRAY(out->pool, wick_port, ports->count);
    for (int i = 0; i < user_port_count(ports); i++) {
        const Value *value = ports->items[i].value;
        records[i] = (wick_port){add_name(out, ports->items[i].name),
                                 addresses[i],
                                 value_bytes(value),
                                 value->type,
                                 value->shape.rank,
                                 .scale = value->quant.scale ? value->quant.scale : 1,
                                 .zero_point = value->quant.zero_point};
        for (int axis = 0; axis < value->shape.rank; axis++)
            records[i].shape[axis] = value->shape.dims[axis];
    }
    return add_list(out, records, user_port_count(ports), sizeof *records);
}

static wick_file_list add_methods(Writer *out, const Plan *plan) {
    wick_file_method *methods = NEW_ARRAY(out->pool, wick_file_method, plan->methods.count);
    for (int m = 0; m < plan->methods.count; m++) {
        const PlannedMethod *planned = &plan->methods.items[m];
        const Graph *graph = plan->lowered->methods.items[m].graph;
        methods[m].name = add_name(out, graph->name);
        if (planned->steps.count > WICK_MAX_CALLS)
            fail(out->pool->cx,
                 "a method takes %d kernel calls, and a .wick file holds %d; raise --ram or "
                 "--step-cycles, or split the model",
                 planned->steps.count, WICK_MAX_CALLS);
        methods[m].calls = planned->steps.count;
        methods[m].schedule = add_list(out, planned->schedule.data,
                                       planned->schedule.size / sizeof(uint32_t), sizeof(uint32_t));
        methods[m].inputs = add_ports(out, &graph->inputs, planned->inputs);
        methods[m].outputs = add_ports(out, &graph->outputs, planned->outputs);
    }
    return add_list(out, methods, plan->methods.count, sizeof *methods);
}

static uint32_t needs_of(const Target *target) {
    return (target->cpu->baseline ? 0 : WICK_NEEDS_UNALIGNED) |
           (target->isa >= ISA_DSP ? WICK_NEEDS_DSP : 0) |
           (target->isa >= ISA_HELIUM ? WICK_NEEDS_HELIUM : 0);
}

static void write_device_part(Writer *out, const Plan *plan) {
    Bytes constants = plan->constant_operands, state = plan->lowered->initial_state;
    wick_file_header header = {WICK_MAGIC,
                               WICK_FORMAT_VERSION,
                               .needs = needs_of(&plan->lowered->target),
                               plan->arena_align,
                               plan->stack_bytes,
                               {plan->arena_bytes, constants.size, plan->state_bytes}};
    for (int i = 0; i < plan->further.count; i++)
        header.memory_bytes[WICK_FURTHER_MEMORY + i] = plan->further.items[i].bytes;
    write_zeros(out, sizeof header);
    header.kernels = add_kernels(out, plan);
    header.methods = add_methods(out, plan);
    header.layers = add_layers(out, plan);
    header.constants = add_aligned(out, constants.data, constants.size, WICK_FILE_ALIGN);
    header.initial_state.offset = add_aligned(out, state.data, state.size, sizeof(uint32_t));
    header.initial_state.count = CEIL_DIV(state.size, sizeof(uint32_t));
    header.bytes = add_aligned(out, NULL, 0, WICK_FILE_ALIGN);
    wick_file_header *written = memcpy(out->data, &header, sizeof header);
    written->checksum = checksum_after(&written->checksum, written, written->bytes);
}

static void write_host_part(Writer *out, const char *record, const Program *stored) {
    Writer text = {out->pool}, blob = {out->pool};
    program_print(&text, stored, &blob);
    HostHeader header = {HOST_MAGIC, HOST_VERSION, 0, strlen(record) + 1, text.size + 1, blob.size};
    write_bytes(out, &header, sizeof header);
    add_aligned(out, record, header.record_bytes, WICK_FILE_ALIGN);
    add_aligned(out, written_text(&text), header.text_bytes, WICK_FILE_ALIGN);
    add_aligned(out, blob.data, blob.size, WICK_FILE_ALIGN);
    HostHeader *written = (HostHeader *)out->data;
    written->checksum = checksum_after(&written->checksum, written, out->size);
}

Bytes emit_wick_file(Pool *pool, const Plan *plan, const Program *stored, const char *name) {
    Pool *scratch = pool_new(pool->cx);
    Writer file = {pool}, host_part = {scratch};
    write_host_part(&host_part, debug_record_text(scratch, plan, stored, name), stored);
    write_reserve(&file, plan->flash_bytes + host_part.size);
    write_device_part(&file, plan);
    write_bytes(&file, host_part.data, host_part.size);
    pool_free(scratch);
    return written_bytes(&file);
}
