// What the parts of the importer share: the state of one method's import, and its named tensors.
#pragma once

#include "import/known.h"
#include "import/pt2/tensors.h"
#include "import/unsupported.h"
#include "ir/build.h"
#include "ir/program.h"

// The memory behind a tensor and its views. A write gives it a new value.
typedef struct {
    Value *value;       // null for an empty tensor, and for a weight that nothing has read yet
    const char *weight; // its name in the archive, if it has one
    Value *entry;       // what it held when the method began
    Value *final;       // what it holds afterwards, if the signature says so
    const TensorInfo *info;
    struct Gap *gap; // the unsupported operator that made it
} Storage;

// A named tensor. Its value is a chain of reshapes, permutes and slices that starts at `base`.
// When the storage has moved on from `base`, the chain is built again.
typedef struct {
    TensorInfo info;
    Storage *storage;
    Value *value, *base;
} Slot;

// An operator that could not be imported. It matters only if an output needs its results.
typedef struct Gap {
    const char *op, *reason, *layer;
    const Node *stand_in;
    bool has_effects;    // so it matters in any case
    bool is_consequence; // of an earlier gap, whose result it could not read
} Gap;

typedef struct {
    Context *cx;
    Pool *pool; // lasts for the import; the graph's own pool holds what is kept
    Graph *graph;
    Weights *weights;
    const Map *operators; // from a name such as "add.Tensor" to its Operator
    Map *state_names;     // the weights that some method writes
    Map value_names;      // those in use
    const Map *encodings; // see Exported
    VEC(Gap *) gaps;
    Known known;
    bool has_false_shapes; // which run_decompositions() would hide, and not mend
} Importer;

// A graph, or the body of a higher-order operator.
typedef struct {
    Importer *importer;
    json_t *json;
    Map slots;
    int depth;
} Scope;

// One method, as torch.export writes it.
typedef struct {
    const char *name;
    json_t *module;
    Weights weights;
    bool decomposed;
    Map encodings; // from a tensor's name to its Quant, where the source is integer already
} Exported;
typedef VEC(Exported) ExportedList;

// pt2.c
Program *import_exported(Pool *pool, const ExportedList *programs, const Map *operators);

// method.c
void import_method(Importer *importer, json_t *module, Unsupported *unsupported, Names *notes);

// nodes.c
Map operator_index(Pool *pool);
void import_nodes(Scope *scope);

// slots.c
TensorInfo declared_tensor(const Scope *scope, const char *name);
Quant declared_encoding(const Importer *importer, const char *name);
Slot *slot_define(Scope *scope, const char *name, Value *value); // with a storage of its own
Slot *slot_named(const Scope *scope, const char *name);
Value *slot_read(Importer *importer, const Builder *b, Slot *slot); // null if it is empty
bool slot_write(Importer *importer, const Builder *b, Slot *slot,
                Value *contents); // false if it cannot
void name_value(Importer *importer, Value *value, const char *name);

// `whole` with some of its positions along an axis replaced by `part`.
Value *write_positions(const Builder *b, Value *whole, Value *part, int axis,
                       const int32_t *positions);
Value *write_slice(const Builder *b, const Node *slice, Value *part);

static inline const void *known_data(Importer *importer, const Value *value) {
    return known_contents(&importer->known, value);
}
