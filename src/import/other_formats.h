// What people give in place of a model, and the lines that convert it.
#pragma once

#include "base/pool.h"

#define HOW_TO_EXPORT                                                                              \
    "  torch.export.save(torch.export.export(model.eval(), (example_input,)), \"model.pt2\")"

bool file_has_magic(Bytes file, size_t offset, const char *magic);

// Null unless the name or the first bytes show another format.
const char *conversion_advice(const char *path, Bytes file);
