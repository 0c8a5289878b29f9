// Hands each operator of a subgraph to its converter, and lists those that cannot be converted.
#include <string.h>

#include "import/tflite/importer.h"

typedef struct {
    const char *name;
    void (*convert)(Importer *im);
    int variant;
} Builtin;

static const Builtin builtins[] = {
#define BUILTIN(code, name, converter, variant) [code] = {name, tflite_##converter, variant},
#define ABSENT(code, name) [code] = {name},
#include "import/tflite/builtins.def"
};

static FlatTable subgraph_table(const TfliteFile *file, int index) {
    return flat_table_at(flat_vector(file->root, MODEL_SUBGRAPHS, FLAT_OFFSET), index);
}

Importer *tflite_open_subgraph(TfliteFile *file, Graph *graph, int64_t index) {
    Pool *scratch = file->scratch;
    Importer *im = NEW(scratch, Importer);
    *im = (Importer){scratch->cx, file, graph, (int)index, .state_named = {scratch}};
    im->tensors = flat_vector(subgraph_table(file, im->subgraph), SUBGRAPH_TENSORS, FLAT_OFFSET);
    im->values = NEW_ARRAY(scratch, Value *, im->tensors.count);
    im->state_of = NEW_ARRAY(scratch, TfliteState *, im->tensors.count);
    im->b = NEW(scratch, Builder);
    im->b->graph = graph;
    im->known = pool_copy(scratch, &(Known){scratch, graph}, sizeof(Known));
    return im;
}

FlatVector subgraph_vector(const Importer *im, int field) {
    return flat_vector(subgraph_table(im->file, im->subgraph), field, FLAT_I32);
}

void tflite_remark(Importer *im, const char *text) {
    char *remark = pool_format(im->file->scratch, "%s %s", im->operator_name, text);
    if (map_get(&im->file->done, remark)) return;
    map_put(&im->file->done, remark, remark);
    note(im->cx, "%s", remark);
}

static Builtin builtin_of(const TfliteFile *file, FlatTable operation) {
    FlatTable code = flat_table_at(flat_vector(file->root, MODEL_CODES, FLAT_OFFSET),
                                   (int)flat_int(operation, OPERATOR_CODE, FLAT_U32, 0));
    // Old files have only the 8-bit field, and new ones fill it only up to 127.
    int64_t old = flat_int(code, CODE_OLD_BUILTIN, FLAT_I8, 0);
    int64_t number = MAX(old, flat_int(code, CODE_BUILTIN, FLAT_I32, 0));
    if (number == BUILTIN_CUSTOM && !strcmp(flat_string(code, CODE_CUSTOM_NAME), "ethos-u"))
        return (Builtin){"ethos-u", tflite_ethos_u};
    if (number == BUILTIN_CUSTOM)
        return (Builtin){pool_format(file->scratch, "the custom operator '%.100s'",
                                     flat_string(code, CODE_CUSTOM_NAME))};
    if (number >= 0 && number < COUNT_OF(builtins) && builtins[number].name)
        return builtins[number];
    return (Builtin){pool_format(file->scratch, "the built-in operator %lld", (long long)number)};
}

// On failure, cx->error has the cause alone, without the file's name.
static bool succeeds(Importer *im, void (*step)(Importer *)) {
    Guard guard;
    if (CATCH(im->cx, &guard)) return false;
    im->cx->subject_count = 0;
    step(im);
    im->cx->subject_count = guard.subject_count;
    guard_leave(im->cx);
    return true;
}

// Lets the operators after an unsupported one be tried too.
static void invent_results(Importer *im) {
    for (int i = 0; i < im->outputs.count; i++) {
        Tensor result = declared_result(im, i);
        im->values[flat_int_at(im->outputs, i)] =
            value_new(im->graph, result.type, result.shape, result.quant);
    }
}

static bool starts_with_int64(const Importer *im, FlatVector tensors) {
    return tensors.count && flat_int_at(tensors, 0) >= 0 &&
           tensor_stored_type(im, flat_int_at(tensors, 0)) == STORED_INT64;
}

static void convert_operator(Importer *im, FlatTable operation, int position) {
    Builtin builtin = builtin_of(im->file, operation);
    im->operator_name = builtin.name;
    im->variant = builtin.variant;
    im->inputs = flat_vector(operation, OPERATOR_INPUTS, FLAT_I32);
    im->outputs = flat_vector(operation, OPERATOR_OUTPUTS, FLAT_I32);
    im->options = flat_table(operation, OPERATOR_OPTIONS);

    const char *name = pool_format(im->graph->pool, "%s_%d", builtin.name, position);
    const char *path = im->outputs.count ? tensor_name(im, flat_int_at(im->outputs, 0)) : NULL;
    im->b->origin = (Origin){name, path ? path : name, builtin.convert ? builtin.name : NULL};
    im->b->int64 = starts_with_int64(im, im->inputs) || starts_with_int64(im, im->outputs);
    if (builtin.convert && succeeds(im, builtin.convert)) return;
    unsupported_add(&im->file->unsupported, builtin.name, builtin.convert ? im->cx->error : NULL,
                    im->b->origin.path);
    succeeds(im, invent_results);
}

void tflite_convert_operators(Importer *im) {
    FlatVector operations =
        flat_vector(subgraph_table(im->file, im->subgraph), SUBGRAPH_OPERATORS, FLAT_OFFSET);
    if (operations.count > MAX_NODES)
        fail(im->cx, "the model is over the limit of %d operators", MAX_NODES);
    for (int i = 0; i < operations.count; i++)
        convert_operator(im, flat_table_at(operations, i), i);
}
