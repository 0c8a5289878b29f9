// What the parts of the .tflite importer share.
#pragma once

#include "base/map.h"
#include "formats/flatbuffer.h"
#include "import/known.h"
#include "import/tflite/schema.h"
#include "import/unsupported.h"
#include "ir/build.h"
#include "ir/program.h"

typedef struct {
    Program *program;
    Pool *scratch;
    FlatTable root;
    const void **buffers; // each one's copy in the program, once a constant needs it
    Map initial_values;   // of resource variables, by name
    Map done;             // remarks that were made, and set-up subgraphs that were read
    Unsupported unsupported;
} TfliteFile;

// A variable tensor or a resource variable, as one subgraph sees it.
typedef struct {
    const char *name;
    Value *input, *current; // null until its first use
} TfliteState;

// One subgraph, and the operator in it that is being converted.
typedef struct {
    Context *cx;
    TfliteFile *file;
    Graph *graph;
    int subgraph;
    FlatVector tensors;
    Value **values;         // by tensor
    TfliteState **state_of; // by tensor, for variable tensors and resource handles
    VEC(TfliteState *) states;
    Map state_named;
    bool initialising; // the subgraph only gives variables their first values
    int step;          // from 1, if the subgraph is part of a loop
    Known *known;
    Value nothing; // stands for an empty slice, which only a concatenation may read

    Builder *b;
    const char *operator_name;
    int variant; // tells apart the operators that share a converter
    FlatVector inputs, outputs;
    FlatTable options;
} Importer;

enum { UINT8_OFFSET = 128 }; // quantised uint8 codes are moved down by this much, to int8

// subgraphs.c
Importer *tflite_open_subgraph(TfliteFile *file, Graph *graph, int64_t index);
FlatVector subgraph_vector(const Importer *im, int field); // its inputs or outputs
void tflite_convert_operators(Importer *im);
void tflite_remark(Importer *im, const char *text); // a note to the user, once for each operator

// tensors.c. Quantised uint8 becomes int8, float16 float32, and int64 that is computed int32.
Tensor tensor_declared(const Importer *im, int64_t tensor); // with no data
StoredType tensor_stored_type(const Importer *im, int64_t tensor);
const char *tensor_name(const Importer *im, int64_t tensor); // in the program's pool
Value *tensor_value(Importer *im, int64_t tensor);
Value *dequantised_constant(Importer *im, Value *constant); // a float value is returned as it is

// operands.c
bool has_operand(const Importer *im, int index);
Value *stored_operand(Importer *im, int index); // may be int64, or have a scale for each channel
Value *operand(Importer *im, int index);
Value *operand_encoded_as(Importer *im, int index, Tensor model);      // converted, if need be
int operand_ints(Importer *im, int index, int *numbers, int capacity); // gives their count
void operand_exact_ints(Importer *im, int index, int *numbers, int count);
double operand_number(Importer *im, int index); // a real constant
int operand_axis(Importer *im, int index, int rank);
Tensor declared_result(const Importer *im, int index);
void set_result(Importer *im, int index, Value *value);         // reshapes it to the declared shape
Value *keep_codes(Importer *im, Value *value, Tensor declared); // under the declared scale
Value *encode_as(Value *fresh, Tensor model); // gives a new result its type and scale
int option_int(const Importer *im, int field, int absent);
int option_byte(const Importer *im, int field);
int positive_axis(const Importer *im, int64_t axis, int rank);
Attributes fused_activation(const Importer *im, int field); // with TFLite Micro's rounding
Value *clamp_by_option(Importer *im, Value *x, int field);  // the same, as a node of its own
Value *gather_listed(Importer *im, Value *x, int axis, const int32_t *indices, int count);

// open_axes.c
int open_axis_count(const Importer *im, int result);
Shape operand_shape(Importer *im, int index);                  // its numbers, unchecked
Shape result_shape(Importer *im, int operand_index);           // from the operand, if need be
Shape with_axis_inferred(Shape shape, int axis, int elements); // perhaps not valid
Shape settled_shape(const Importer *im, int result, const Value *value); // or fails

// For the rare operators that have no integer form here.
Value *operand_in_float(Importer *im, int index);
Value *operand_as_numbers(Importer *im, int index); // int32 if the result is plain integers
void set_result_from_float(Importer *im, Value *value);

#define TFLITE_ATTRIBUTES(...) ATTRIBUTES(.rounding = ROUND_DOUBLE, __VA_ARGS__)

// tables.c
int64_t tflm_multiply(int64_t x, double factor); // with its 31-bit multiplier and double rounding
typedef int64_t CodeMap(const Importer *im, int32_t code, Quant in, Quant out);
Value *apply_code_map(Importer *im, Value *x, Tensor result, CodeMap *map); // int8 only
CodeMap *exact_code_map(Function function); // null where TFLite Micro has no int8 kernel
CodeMap relu_code, same_code;

// activations.c
float leaky_slope(const Importer *im);

// layers.c
Value *layer_weights(Importer *im, int index, const Value *x);
Value *layer_bias(Importer *im, int index, const Value *x, int channels);

// cells.c: replaces those results of `count` unrolled steps that an LSTM or a GRU gives.
bool roll_up_cells(Importer *im, Values results, int count);

// state.c
TfliteState *state_named(Importer *im, const char *name);
TfliteState *operand_state(Importer *im, int index);
Value *state_read(Importer *im, TfliteState *state, Tensor declared);
void add_state_outputs(Importer *im);
void set_initial_state(TfliteFile *file, Graph *graph);

#define CONVERTER(name) void tflite_##name(Importer *im)
CONVERTER(ethos_u);
#define BUILTIN(code, name, converter, variant) CONVERTER(converter);
#define ABSENT(code, name)
#include "import/tflite/builtins.def"
#undef BUILTIN
#undef ABSENT
