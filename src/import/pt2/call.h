// One ATen node on its way into the IR: its arguments, and the tables of functions that import it.
#pragma once

#include "import/pt2/importer.h"

typedef struct Call Call;

// How the results relate to the memory of the argument `self`.
typedef enum {
    FRESH,
    VIEW,
    VIEW_IF_POSSIBLE, // as reshape and contiguous, which copy only when they must
} Aliasing;

// A row also serves the in-place and the copying form: "add_.Tensor", "view_copy".
typedef struct {
    const char *names; // with spaces between, each with its overload unless that is "default"
    // Gives the next result, after any that it passed to add_result(), or null for no more.
    Value *(*import)(Call *call);
    int variant; // for a function that serves several rows
    Aliasing aliasing;
} Operator;

// Each ends with an empty row.
extern const Operator activation_operators[], angle_operators[], arithmetic_operators[],
    attention_operators[], control_operators[], creation_operators[], image_operators[],
    index_operators[], matrix_operators[], norm_operators[], quantised_operators[],
    recurrent_operators[], reduction_operators[], resize_operators[], shape_operators[];

void add_operators(Map *index, const Operator *table);

struct Call {
    Context *cx;
    Pool *pool; // the importer's
    Scope *scope;
    json_t *json;
    Builder *b;
    int variant;
    TensorInfo result; // the first, as the file declares it
    Names outputs;     // null for one that is no tensor
    Values results;
    VEC(Slot *) forwarded; // results that are tensors of a subgraph
    const char *refusal;   // why it has no results, or fewer than the file declares
};

void add_result(Call *call, Value *value);

// Lists the node as unsupported. The reason reads as in "conv3d (it has three spatial axes)".
_Noreturn void refuse(Call *call, const char *reason);
_Noreturn void fail_training_mode(const Call *call);
_Noreturn void fail_malformed(const Call *call, const char *need);

// For what PyTorch itself checks, so that only a damaged file can lack it.
static inline void require(const Call *call, bool holds, const char *need) {
    if (!holds) fail_malformed(call, need);
}

// An argument of None counts as absent. "self" also finds "input".
json_t *arg_json(const Call *call, const char *name); // null if absent
bool arg_is_tensor(const Call *call, const char *name);
Slot *slot_of(const Scope *scope, json_t *argument); // null unless it is one tensor
Slot *arg_slot(const Call *call, const char *name);
Value *slot_value(Call *call, Slot *slot);
Value *arg_tensor(Call *call, const char *name);
Value *arg_float(Call *call, const char *name);              // a tensor, as F32
Value *arg_operand(Call *call, const char *name, Type type); // a tensor or a number, as `type`
Value *arg_or_filled(Call *call, const char *name, Shape shape, double number); // as F32
Values arg_tensors(Call *call, const char *name); // null for None and for an empty tensor

double number_of(Call *call, json_t *argument);
double arg_real(Call *call, const char *name, double absent);
int arg_int(Call *call, const char *name, int absent); // saturated at 2^29
bool arg_flag(Call *call, const char *name, bool absent);
const char *arg_text(const Call *call, const char *name, const char *absent);

typedef VEC(double) Reals;
typedef VEC(int) Ints;
Reals arg_reals(Call *call, const char *name); // one number makes a list of one
Ints arg_ints(Call *call, const char *name);

int checked_axis(const Call *call, int axis, int rank); // counts a negative one from the end
int arg_axis(Call *call, const char *name, int absent, int rank);
