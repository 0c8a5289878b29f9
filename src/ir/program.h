// A model: its methods, which share constants and state.
#pragma once

#include "ir/graph.h"

enum { MAX_METHODS = 256 };

typedef struct wick_program {
    Pool *pool; // its own, and that of its graphs
    VEC(Graph *) methods;
    const char *source_path, *source_hash; // null for a program built in memory
    const char *image_options; // those that it was compiled with, as a JSON object; or null
    bool quantised;            // its types are settled, so any float that remains is meant
    const struct Noise *noise; // measured as it was quantised, or null; a clone has none
} Program;

Program *program_new(Context *cx);
Program *program_clone(const Program *program);
void program_free(Program *program);
Graph *program_add_method(Program *program, const char *name);

// The first method for a null name. Fails, listing the methods, if there is no such one.
int program_method_index(const Program *program, const char *name);

// Every constant in use, once, in order of first use.
typedef VEC(Value *) Values;
Values graph_constants(Pool *pool, const Graph *graph);
