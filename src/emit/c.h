// The C sources of an output folder. See docs/generated-code.md.
#pragma once

#include "plan/plan.h"

typedef struct {
    const char *name; // at the folder's top level
    Bytes contents;
} OutputFile;
typedef VEC(OutputFile) OutputFiles;

// model.h, model.c and the runtime sources that they need. `name` leads every symbol.
OutputFiles emit_c(Pool *pool, const Plan *plan, const char *name);

// The loader, these kernels, and the list `wick_linked_kernels` of them in wick_linked_kernels.c.
// A user's kernel x is only declared, with x_describe.
OutputFiles emit_loader(Pool *pool, const Kernel *const *kernels, int count);

// What follows the model's name in a method's symbols: "" for the first, else such as "_decode".
const char *method_infix(Pool *pool, const Program *program, int method);

const char *in_capitals(Pool *pool, const char *text);
bool is_identifier(const char *text);                 // and it starts with a letter
void check_model_name(Context *cx, const char *name); // a usage error unless it can lead a symbol
