// What the files of the lowering share: views of buffers, and the making of layers from jobs.
#pragma once

#include "backends/cortex_m/job.h"
#include "backends/cortex_m/lower.h"

// Where a value should be written, so that the concat, pad or permute that reads it has nothing to
// copy.
typedef struct {
    const Value *whole; // null if it gets a buffer of its own
    int begin[MAX_RANK];
    const Node *link; // the reshape or permute that makes all of `whole` of it, or null for a part
} Home;

typedef struct {
    Pool *pool;
    const LowerOptions *options;
    Kernels kernels;
    LoweredMethod *method;
    Home *homes;       // by value id
    const Node *node;  // the one being lowered
    bool shares_parts; // a part of a concat may be written in place though others read it too
    bool has_shared_a_part;
} Lowering;

// A tensor in memory.
typedef struct {
    Type type;
    Quant quant;
    Shape shape;
    View view;
} Slab;

// slab.c
Buffer *buffer_new(Lowering *l, BufferKind kind, size_t bytes);
Slab slab_at(Place place, Type type, Quant quant, Shape shape); // dense
Slab slab_new(Lowering *l, const Slab *like, Shape shape);      // dense, in a new buffer
Slab slab_constant(Lowering *l, Type type, Shape shape, const void *data);
Slab slab_part(Slab slab, int axis, int begin, int count, int step);
Slab slab_permuted(Slab slab, const int *perm);
Slab slab_broadcast(Slab slab, const Shape *shape);
bool slab_reshape(Slab *slab, Shape shape); // false, with no change, if strides cannot express it
bool slab_is_dense(const Slab *slab);
bool slab_same_place(const Slab *a, const Slab *b);

// homes.c
void find_homes(Lowering *l);
Slab slab_of(Lowering *l, const Value *value); // gives the value its memory on first use
Slab input_slab(Lowering *l, int index);
Slab result_slab(Lowering *l);
void result_is(Lowering *l,
               const Slab *slab); // the result is these numbers, copied only if need be

// layers.c
Job job_new(Lowering *l, JobKind kind, const Slab *output, const Slab *inputs, int input_count);
Layer *layer_for(Lowering *l, const Job *job); // not yet in the method; may have no variant
double layer_cycles(const Layer *layer);
void layer_add(Lowering *l, Layer *layer, const Slab *output, const Slab *inputs, int input_count);

// lower_loops.c
void add_copy(Lowering *l, const Slab *to, const Slab *from);
Slab dense_slab(Lowering *l, Slab slab);                 // itself, or a copy
Slab dense_target(Lowering *l, const Slab *slab);        // itself, or a new one to add_copy() from
Slab reshaped_slab(Lowering *l, Slab slab, Shape shape); // a view, or else a copy

// lower_blocks.c
void add_reduction(Lowering *l, const int *reduced);
Slab gathered_slab(Lowering *l, const Slab *from, int axis, const int32_t *indices, int count);

// lower_matmul.c: whether the node's kernels can use an operand where it lies
bool matmul_can_read(const Node *node, const Value *value, const Slab *slab);
bool matmul_can_write(const Node *node, const Slab *slab);

// lower_npu.c
void house_npu_operands(Lowering *l, const Node *node);

// One for each kind of node.
void lower_pointwise(Lowering *l);
void lower_conv(Lowering *l);
void lower_conv_transpose(Lowering *l);
void lower_linear(Lowering *l);
void lower_pool(Lowering *l);
void lower_resize_bilinear(Lowering *l);
void lower_reduce(Lowering *l);
void lower_top_k(Lowering *l);
void lower_normalise(Lowering *l);
void lower_matmul(Lowering *l);
void lower_gather(Lowering *l);
void lower_recurrent(Lowering *l);
void lower_reshape(Lowering *l);
void lower_permute(Lowering *l);
void lower_broadcast(Lowering *l);
void lower_slice(Lowering *l);
void lower_concat(Lowering *l);
void lower_pad(Lowering *l);
void lower_resize_nearest(Lowering *l);
void lower_custom(Lowering *l);
void lower_npu(Lowering *l);
