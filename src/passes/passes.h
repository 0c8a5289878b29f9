// The built-in passes, one a file. manager.c lists them.
#pragma once

#include "passes/manager.h"

void affine_to_depthwise(const Builder *b, Node *node);
void drop_key_biases(const Builder *b, Node *node);
void fold_affine(const Builder *b, Node *node);
void fold_constants(const Builder *b, Node *node);
void fold_softmax_scale(const Builder *b, Node *node);
void fuse_clamps(const Builder *b, Node *node);
void fuse_norms(const Builder *b, Node *node);
void fuse_pads(const Builder *b, Node *node);
void hoist_slices(const Builder *b, Node *node);
void matmul_to_linear(const Builder *b, Node *node);
void pool_to_mean(const Builder *b, Node *node);
void simplify(const Builder *b, Node *node);
void sink_resizes(const Builder *b, Node *node);

void fold_constant_channels(const PassCall *call, Graph *graph);
void merge_duplicates(const PassCall *call, Graph *graph);
void prune_channels(const PassCall *call, Graph *graph);
