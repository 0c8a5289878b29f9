// Bounds on the memory that a model may ask for, since a few bytes can describe a vast tensor.
#pragma once

#include "ir/program.h"

// Until `scratch` is freed, the context's pools may grow only in proportion to the file.
void limit_memory_for_reading(Pool *scratch, size_t file_bytes);

// Fails if running the program on the host would take too much. It allocates no tensor.
void check_tensor_total(const Program *program);
