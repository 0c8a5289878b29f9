// The file's signatures, and their inputs and outputs.
#include "import/tflite/tflite.h"

#include "import/tflite/importer.h"
#include "ir/verify.h"

enum { SCHEMA_VERSION = 3, MAX_PORTS = 4096 };

bool is_tflite(Bytes contents) {
    return flat_has_identifier(contents, "TFL3");
}

static const char *port_name(const Importer *im, FlatVector signature_ports, int64_t tensor,
                             const char *unnamed) {
    for (int i = 0; i < MIN(signature_ports.count, MAX_PORTS); i++) {
        FlatTable port = flat_table_at(signature_ports, i);
        if (flat_int(port, SIGNATURE_PORT_TENSOR, FLAT_U32, 0) == tensor)
            return flat_string(port, SIGNATURE_PORT_NAME);
    }
    const char *name = tensor_name(im, tensor);
    return name ? name : unnamed;
}

// Inside the graph, the codes of a quantised uint8 tensor are moved down to int8.
static Tensor as_the_user_sees(const Importer *im, int64_t tensor, Tensor inside) {
    if (tensor_stored_type(im, tensor) != STORED_UINT8 || inside.type != I8) return inside;
    inside.type = U8;
    inside.quant.zero_point += UINT8_OFFSET;
    return inside;
}

static void keep_source_type(const Importer *im, int64_t tensor, Port *port) {
    if (tensor_stored_type(im, tensor) == STORED_INT64) port->source_type = I64;
}

static void note_dynamic_sizes(const Importer *im, int64_t tensor, const Port *port) {
    FlatVector sizes =
        flat_vector(flat_table_at(im->tensors, (int)tensor), TENSOR_SHAPE_SIGNATURE, FLAT_I32);
    for (int axis = 1; axis < MIN(sizes.count, port->value->shape.rank); axis++)
        if (flat_int_at(sizes, axis) < 0)
            note(im->cx, "axis %d of the input '%s' has no fixed size, so wick fixes it at %d",
                 axis, port->name, port->value->shape.dims[axis]);
}

static void add_input(Importer *im, int64_t tensor, const char *name) {
    Tensor inside = tensor_declared(im, tensor), outside = as_the_user_sees(im, tensor, inside);
    Value *value = value_new(im->graph, outside.type, outside.shape, outside.quant);
    Port *port = graph_add_input(im->graph, name, value);
    keep_source_type(im, tensor, port);
    note_dynamic_sizes(im, tensor, port);
    im->b->origin = (Origin){port->name, port->name};
    im->values[tensor] = build_convert(im->b, value, inside.type, inside.quant, ROUND_DOUBLE);
    im->values[tensor]->name = tensor_name(im, tensor);
}

static void add_output(Importer *im, int64_t tensor, const char *name) {
    Value *value = tensor_value(im, tensor);
    Tensor outside =
        as_the_user_sees(im, tensor, (Tensor){value->type, value->shape, value->quant});
    im->b->origin = (Origin){value->name, value->name};
    value = build_convert(im->b, value, outside.type, outside.quant, ROUND_DOUBLE);
    keep_source_type(im, tensor, graph_add_output(im->graph, name, value));
}

static void add_ports(Importer *im, FlatVector tensors, FlatVector signature_ports,
                      const char *kind, void (*add)(Importer *, int64_t, const char *)) {
    if (tensors.count > MAX_PORTS)
        fail(im->cx, "the model is over the limit of %d %ss", MAX_PORTS, kind);
    for (int i = 0; i < tensors.count; i++) {
        const char *unnamed = pool_format(im->file->scratch, "%s_%d", kind, i);
        int64_t tensor = flat_int_at(tensors, i);
        subject_push(im->cx, unnamed);
        add(im, tensor, port_name(im, signature_ports, tensor, unnamed));
        subject_pop(im->cx);
    }
}

// A file without signatures passes an absent one, which reads as subgraph 0.
static void import_signature(TfliteFile *file, FlatTable signature) {
    const char *key = flat_string(signature, SIGNATURE_KEY);
    Graph *graph = program_add_method(file->program, *key ? key : "forward");
    Importer *im =
        tflite_open_subgraph(file, graph, flat_int(signature, SIGNATURE_SUBGRAPH, FLAT_U32, 0));
    add_ports(im, subgraph_vector(im, SUBGRAPH_INPUTS),
              flat_vector(signature, SIGNATURE_INPUTS, FLAT_OFFSET), "input", add_input);
    tflite_convert_operators(im);
    if (file->unsupported.kinds.count) return;
    add_ports(im, subgraph_vector(im, SUBGRAPH_OUTPUTS),
              flat_vector(signature, SIGNATURE_OUTPUTS, FLAT_OFFSET), "output", add_output);
    add_state_outputs(im);
    if (!graph->outputs.count) fail(im->cx, "the model has no output; convert it again");
    graph_remove_dead_nodes(graph);
}

Program *import_tflite(Context *cx, Bytes contents) {
    if (!is_tflite(contents)) fail(cx, "this is not a .tflite file: it lacks the mark TFL3");
    Program *program = program_new(cx);
    Pool *scratch = pool_new(cx);
    TfliteFile file = {program,
                       scratch,
                       flat_root(cx, contents),
                       .initial_values = {scratch},
                       .done = {scratch},
                       .unsupported = {scratch}};
    if (flat_int(file.root, MODEL_VERSION, FLAT_U32, 0) != SCHEMA_VERSION)
        fail(cx, "wick reads version %d of the .tflite schema; convert the model again",
             SCHEMA_VERSION);
    file.buffers =
        NEW_ARRAY(scratch, const void *, flat_vector(file.root, MODEL_BUFFERS, FLAT_OFFSET).count);

    FlatVector signatures = flat_vector(file.root, MODEL_SIGNATURES, FLAT_OFFSET);
    if (!signatures.count) import_signature(&file, (FlatTable){cx, contents});
    for (int i = 0; i < signatures.count; i++)
        import_signature(&file, flat_table_at(signatures, i));
    unsupported_check(&file.unsupported);

    for (int i = 0; i < program->methods.count; i++)
        set_initial_state(&file, program->methods.items[i]);
    verify_program(program);
    pool_free(scratch);
    return program;
}
