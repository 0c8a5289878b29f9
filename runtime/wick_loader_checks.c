#include "wick_loader_checks.h"

enum { WORD = sizeof(uint32_t), MAX_MEMORY_ALIGN = 64 };

static bool fits(uint32_t offset, uint32_t bytes, uint32_t limit) {
    return offset <= limit && bytes <= limit - offset;
}

static bool holds_list(const wick_file_header *file, wick_file_list list, uint32_t record_bytes) {
    return list.offset % WORD == 0 &&
           fits(list.offset, wick_size_product(list.count, record_bytes), file->bytes);
}

static bool holds_block(const wick_file_header *file, uint32_t offset, uint32_t bytes) {
    return offset % WICK_FILE_ALIGN == 0 && fits(offset, bytes, file->bytes);
}

bool wick_check_header(const wick_file_header *file) {
    for (int i = 0; i < WICK_MEMORIES; i++)
        if (file->memory_bytes[i] > WICK_OFFSET_MASK) return false;
    uint32_t align = file->memory_align;
    return file->bytes < WICK_TOO_LARGE && file->memory_bytes[WICK_ARENA] &&
           align >= WICK_FILE_ALIGN && align <= MAX_MEMORY_ALIGN && !(align & (align - 1)) &&
           holds_block(file, file->constants, file->memory_bytes[WICK_CONSTANTS]) &&
           file->kernels.count <= WICK_MAX_KERNELS && holds_list(file, file->kernels, WORD) &&
           holds_list(file, file->layers, sizeof(wick_file_layer)) &&
           holds_list(file, file->methods, sizeof(wick_file_method)) &&
           holds_list(file, file->initial_state, WORD) &&
           file->initial_state.count <= file->memory_bytes[WICK_STATE] / WORD;
}

bool wick_check_name(const wick_file_header *file, uint32_t offset) {
    const char *text = wick_file_at(file, 0);
    while (offset < file->bytes && text[offset]) offset++;
    return offset < file->bytes;
}

static bool check_ports(const wick_file_header *file, wick_file_list list) {
    static const uint8_t element_bytes[] = {4, 1, 1, 2, 4, 8, 1};
    if (!holds_list(file, list, sizeof(wick_port))) return false;
    const wick_port *port = wick_file_at(file, list.offset);
    for (const wick_port *end = port + list.count; port < end; port++) {
        if (port->type > WICK_BOOL || port->rank > WICK_MAX_RANK) return false;
        uint32_t bytes = element_bytes[port->type];
        if (port->offset & (bytes - 1)) return false;
        for (uint32_t axis = 0; axis < port->rank; axis++)
            bytes = wick_size_product(bytes, port->shape[axis]);
        if (bytes != port->bytes || !fits(port->offset, bytes, file->memory_bytes[WICK_ARENA]) ||
            !wick_check_name(file, port->name))
            return false;
    }
    return true;
}

bool wick_check_record(const uint32_t *record, const uint32_t *start, const uint32_t *end) {
    if (*record & (WICK_REPEAT | WICK_END)) return false;
    int32_t fields = WICK_FIXED_FIELDS + (int32_t)(*record & WICK_INPUT_COUNT);
    int32_t words = 2 + (*record & WICK_ADVANCES ? 2 * fields : fields);
    if (words >= end - record) return false;
    record += words;
    return !(*record & WICK_REPEAT) ||
           (end - record > 2 && (int32_t)(*record >> WICK_FLAG_BITS) <= record - start);
}

static bool describe_layer(const wick_module *module, const wick_file_layer *layer,
                           wick_footprint *footprint) {
    const wick_file_header *file = module->file;
    /* The volatile keeps a compiler from calling the C library. */
    for (size_t i = 0; i < sizeof *footprint; i++) ((volatile char *)footprint)[i] = 0;
    return layer->kernel < file->kernels.count &&
           holds_block(file, layer->params, WICK_MAX_PARAMS_BYTES) &&
           module->kernels[module->kernel_of[layer->kernel]].describe(
               wick_file_at(file, layer->params), footprint) &&
           holds_block(file, layer->constants, footprint->constant_bytes);
}

typedef struct {
    uint32_t address, bytes;
} region;

static bool holds_region(const wick_file_header *file, region at, bool is_written) {
    uint32_t memory = at.address >> WICK_OFFSET_BITS;
    return !at.bytes ||
           (fits(at.address & WICK_OFFSET_MASK, at.bytes, file->memory_bytes[memory]) &&
            !(is_written && memory == WICK_CONSTANTS));
}

/* The region is too large for any memory if the operand is not aligned, or if its rows lie too
 * far on for wick_rows_touched() to tell apart. */
static region operand_region(const wick_call *call, const void *pointer,
                             const wick_access *access) {
    region at = {(uint32_t)(uintptr_t)pointer, 0};
    if (!access->rows) return at;
    if (wick_size_product(call->first_row + call->row_count - 1, access->step) == WICK_TOO_LARGE)
        return (region){0, WICK_TOO_LARGE};
    wick_rows rows = wick_rows_touched(access, call->first_row, call->row_count);
    if (!rows.count) return at;
    at.bytes = wick_size_sum(wick_size_product(rows.count - 1, access->row_stride),
                             wick_size_sum(access->row_bytes, access->overread));
    if ((at.address - rows.first * access->row_stride) & (access->align - 1))
        at.bytes = WICK_TOO_LARGE;
    return at;
}

/* A kernel may keep addresses in its scratch, which its output must therefore leave alone. */
static bool check_operands(const wick_file_header *file, const wick_call *call, uint32_t inputs,
                           const wick_footprint *footprint) {
    for (uint32_t i = 0; i < WICK_MAX_INPUTS; i++) {
        if (!footprint->input[i].rows) continue;
        if (i >= inputs ||
            !holds_region(file, operand_region(call, call->input[i], &footprint->input[i]), false))
            return false;
    }
    region output = operand_region(call, call->output, &footprint->output);
    region scratch = {(uint32_t)(uintptr_t)call->scratch, footprint->scratch_bytes};
    if (!holds_region(file, output, true) || !holds_region(file, scratch, true)) return false;
    if (!scratch.bytes) return true;
    return scratch.address % WICK_FILE_ALIGN == 0 &&
           (!output.bytes || output.address - scratch.address >= scratch.bytes) &&
           (!output.bytes ||
            scratch.address - output.address >= output.bytes - footprint->output.overread);
}

bool wick_check_call(const wick_module *module, wick_position *position, const uint32_t *start,
                     const uint32_t *end) {
    static const uintptr_t no_bases[WICK_MEMORIES] = {0}; /* so each pointer is just its address */
    if (!wick_check_record(position->next, start, end)) return false;
    uint32_t inputs = *position->next & WICK_INPUT_COUNT;
    wick_call call;
    wick_footprint footprint;
    uint32_t number = (uint32_t)wick_next_call(position, no_bases, &call);
    wick_file_list layers = module->file->layers;
    if (number >= layers.count) return false;
    const wick_file_layer *layer =
        wick_file_at(module->file, layers.offset + number * sizeof *layer);
    call.scratch = wick_pointer(no_bases, layer->scratch);
    return describe_layer(module, layer, &footprint) && call.row_count &&
           fits(call.first_row, call.row_count, footprint.rows) &&
           check_operands(module->file, &call, inputs, &footprint);
}

bool wick_check_schedule(const wick_file_header *file, const wick_file_method *method) {
    return method->calls <= WICK_MAX_CALLS && method->schedule.count &&
           holds_list(file, method->schedule, WORD);
}

bool wick_check_method(const wick_module *module, const wick_file_method *method) {
    const wick_file_header *file = module->file;
    if (!wick_check_name(file, method->name) || !check_ports(file, method->inputs) ||
        !check_ports(file, method->outputs) || !wick_check_schedule(file, method))
        return false;
    const uint32_t *start = wick_file_at(file, method->schedule.offset);
    wick_position position = {start, 0};
    for (uint32_t call = 0; call < method->calls; call++)
        if (!wick_check_call(module, &position, start, start + method->schedule.count))
            return false;
    return wick_is_at_end(&position);
}
