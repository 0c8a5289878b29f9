// An EthosUBackend delegate holds what Vela made, and no graph, so it becomes one finished region.
#include <stdlib.h>
#include <string.h>

#include "import/pte/reader.h"

// A delegate's data is a run of blocks, each padded to 16 bytes.
typedef struct {
    char name[16];
    uint32_t bytes;
    uint8_t is_external, unused[11];
} BlockHeader;

typedef struct {
    int32_t dims[6], element_bytes, offset, region;
} VelaPort;

enum { ARENA_REGION = 1, DEFAULT_FAST_KB = 384 };

static Bytes block_named(const Reader *r, Bytes rest, const char *name) {
    for (BlockHeader header; rest.size >= sizeof header;) {
        count_item(r->container);
        memcpy(&header, rest.data, sizeof header);
        Bytes data = {rest.data + sizeof header, header.bytes};
        rest = rest_from(r->cx, rest, sizeof header + ROUND_UP((uint64_t)header.bytes, 16));
        if (strncmp(header.name, name, sizeof header.name) != 0) continue;
        if (!header.is_external) return data;
        return named_segment(r->container, pool_format(r->pool, "%.*s", (int)MIN(data.size, 64),
                                                       (const char *)data.data));
    }
    fail_damaged(r->cx, "an NPU delegate has no block '%s'", name);
}

static int32_t first_word(const Reader *r, Bytes block) {
    int32_t word;
    rest_from(r->cx, block, sizeof word);
    memcpy(&word, block.data, sizeof word);
    return word;
}

static Bytes delegate_data(const Reader *r, FlatTable delegate) {
    FlatTable reference = flat_table(delegate, DELEGATE_DATA);
    int index = (int)flat_int(reference, REFERENCE_INDEX, FLAT_I32, 0);
    if (flat_int(reference, REFERENCE_IN_SEGMENT, FLAT_I8, 0))
        return segment_at(r->container, index);
    FlatVector inline_data = flat_vector(r->container->root, PROGRAM_DELEGATE_DATA, FLAT_OFFSET);
    return flat_bytes(flat_vector(flat_table_at(inline_data, index), ONLY_FIELD, FLAT_U8));
}

// What follows `flag` among those that Vela was given, or null.
static const char *vela_flag(const Reader *r, FlatTable delegate, const char *flag) {
    FlatVector specs = flat_vector(delegate, DELEGATE_SPECS, FLAT_OFFSET);
    for (int i = 0; i < specs.count; i++) {
        count_item(r->container);
        FlatTable spec = flat_table_at(specs, i);
        if (strcmp(flat_string(spec, SPEC_KEY), "compile_flags") != 0) continue;
        Bytes flags = flat_bytes(flat_vector(spec, SPEC_VALUE, FLAT_U8));
        char *text =
            pool_format(r->pool, "%.*s", (int)MIN(flags.size, 2048), (const char *)flags.data);
        if (!(text = strstr(text, flag))) return NULL;
        text[strcspn(text, " ")] = '\0';
        return text + strlen(flag);
    }
    return NULL;
}

// The file does not state the fast scratch. Only a Dedicated_Sram mode has one, sized by its name.
static int64_t fast_bytes(const Reader *r, FlatTable delegate) {
    const char *suffix = vela_flag(r, delegate, "--memory-mode=Dedicated_Sram");
    if (!suffix) return 0;
    const char *limit = vela_flag(r, delegate, "--arena-cache-size=");
    if (limit) return strtoll(limit, NULL, 0);
    long kilobytes = strtol(suffix + (*suffix == '_'), NULL, 10);
    return 1024 * (kilobytes > 0 && kilobytes < 1 << 20 ? kilobytes : DEFAULT_FAST_KB);
}

// The offset and then the bytes of each port.
static json_t *read_ports(const Reader *r, Bytes block) {
    json_t *numbers = json_owned(r->pool, json_array());
    int count = first_word(r, block);
    block = rest_from(r->cx, block, sizeof count);
    for (VelaPort port; count > 0; count--) {
        count_item(r->container);
        Bytes rest = rest_from(r->cx, block, sizeof port);
        memcpy(&port, block.data, sizeof port);
        block = rest;
        if (port.region != ARENA_REGION)
            fail_damaged(r->cx, "an NPU delegate has a port outside its arena");
        double bytes = port.element_bytes;
        for (int axis = 0; axis < COUNT_OF(port.dims); axis++) bytes *= port.dims[axis];
        json_array_append_new(numbers, json_integer(port.offset));
        json_array_append_new(numbers, json_real(bytes));
    }
    return numbers;
}

void read_delegate_call(Reader *r, FlatTable call) {
    FlatTable delegate = flat_table_at(flat_vector(r->plan, PLAN_DELEGATES, FLAT_OFFSET),
                                       (int)flat_int(call, CALL_INDEX, FLAT_I32, 0));
    const char *backend = flat_string(delegate, DELEGATE_ID);
    if (strcmp(backend, "EthosUBackend") != 0)
        fail(r->cx,
             "a part of the program is compiled for %.100s; export it without that partitioner, or "
             "compile the model's .pt2 file",
             backend);
    Bytes data = delegate_data(r, delegate);
    json_t *inputs = read_ports(r, block_named(r, data, "inputs"));
    json_t *outputs = read_ports(r, block_named(r, data, "outputs"));
    FlatVector indices = flat_vector(call, CALL_ARGUMENTS, FLAT_I32);
    int input_count = (int)json_array_size(inputs) / 2;
    json_t *tensors = json_owned(r->pool, json_array());
    for (int i = 0; i < input_count; i++)
        json_array_append_new(tensors, read_argument(r, (int)flat_int_at(indices, i)));

    const char *name = pool_format(r->pool, "delegate_%zu", json_array_size(r->nodes));
    json_t *node = add_node(r, name, backend);
    add_argument(node, "tensors", json_pack("{sO}", "as_optional_tensors", tensors));
    add_argument(node, "inputs", json_pack("{sO}", "as_floats", inputs));
    add_argument(node, "outputs", json_pack("{sO}", "as_floats", outputs));
    add_argument(node, "block_bytes",
                 int_argument(first_word(r, block_named(r, data, "scratch_size"))));
    add_argument(node, "fast_bytes", int_argument(fast_bytes(r, delegate)));
    add_argument(node, "commands", bytes_argument(r, name, block_named(r, data, "cmd_data")));
    add_argument(node, "weights", bytes_argument(r, name, block_named(r, data, "weight_data")));
    for (int i = input_count; i < indices.count; i++)
        add_output(node, make_result(r, (int)flat_int_at(indices, i), name));
}

static Bytes arg_bytes(Call *call, const char *name) {
    const Value *value = slot_value(call, arg_slot(call, name));
    return value ? (Bytes){constant_data(call, value), value_bytes(value)} : (Bytes){0};
}

// The NPU sees memory, so a tensor's axes go in the order that they have there.
static void memory_order(const TensorInfo *info, int *order) {
    for (int axis = 0; axis < info->shape.rank; axis++) {
        int at = axis;
        for (; at > 0 && info->strides[order[at - 1]] < info->strides[axis]; at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
}

static int *port_offsets(Call *call, const char *name, Value *const *values, int count) {
    Reals ports = arg_reals(call, name);
    require(call, ports.count == 2 * count, "a port for each tensor");
    int *offsets = NEW_ARRAY(call->b->graph->pool, int, count);
    for (int i = 0; i < count; i++) {
        const double *port = ports.items + 2 * (size_t)i;
        if (port[1] != (double)value_bytes(values[i]))
            refuse(call, "a port and its tensor differ in size");
        offsets[i] = (int)port[0];
    }
    return offsets;
}

static Values delegate_inputs(Call *call) {
    Values inputs = arg_tensors(call, "tensors");
    const json_t *arguments = json_object_get(arg_json(call, "tensors"), "as_optional_tensors");
    require(call, inputs.count > 0, "an input");
    for (int i = 0, order[MAX_RANK]; i < inputs.count; i++) {
        require(call, inputs.items[i], "tensors for inputs");
        memory_order(&slot_of(call->scope, json_array_get(arguments, i))->info, order);
        inputs.items[i] = build_permute(call->b, inputs.items[i], order);
    }
    return inputs;
}

static void add_delegate_output(Call *call, Node *node, const char *name) {
    Graph *graph = call->b->graph;
    TensorInfo info = declared_tensor(call->scope, name);
    int order[MAX_RANK], back[MAX_RANK];
    memory_order(&info, order);
    for (int axis = 0; axis < info.shape.rank; axis++) back[order[axis]] = axis;
    Value *y = value_new(graph, info.type, shape_permuted(&info.shape, order),
                         declared_encoding(call->scope->importer, name));
    node_add_output(graph, node, y);
    add_result(call, build_permute(call->b, y, back));
}

static Value *import_delegate(Call *call) {
    Graph *graph = call->b->graph;
    Values inputs = delegate_inputs(call);
    NpuRegion *region = NEW(graph->pool, NpuRegion);
    *region = (NpuRegion){.commands = arg_bytes(call, "commands"),
                          arg_bytes(call, "weights"),
                          arg_int(call, "block_bytes", 0),
                          arg_int(call, "fast_bytes", 0),
                          port_offsets(call, "inputs", inputs.items, inputs.count)};
    Node *node = node_insert(graph, NULL, OP_NPU, ATTRIBUTES());
    node->origin = call->b->origin;
    node->npu = region;
    for (int i = 0; i < inputs.count; i++) node_add_input(graph, node, inputs.items[i]);
    for (int i = 0; i < call->outputs.count; i++)
        add_delegate_output(call, node, call->outputs.items[i]);
    region->output_offsets =
        port_offsets(call, "outputs", node->outputs.items, node->outputs.count);
    return NULL;
}

const Operator delegate_operators[] = {{"EthosUBackend", import_delegate}, {0}};
