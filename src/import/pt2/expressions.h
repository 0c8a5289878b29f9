// Short ways to build what many operators need.
#pragma once

#include "import/pt2/call.h"
#include "ir/query.h"

Value *make_scalar(Call *call, Type type, double number);
Value *make_constant(Call *call, Type type, Shape shape, const void *data); // copies the data
Value *make_cast(Call *call, Value *x, Type type);                          // as PyTorch casts
Value *make_broadcast(Call *call, Value *x, Shape shape);
Value *as_result(Call *call, Value *x); // reshaped as the file declares the node's result
Value *make_binary(Call *call, Op op, Value *x, Value *y);
Value *make_with_number(Call *call, Op op, Value *x, double y); // x itself if y changes nothing
Value *make_function(Call *call, Function function, Value *x);
Value *make_power(Call *call, Value *x, double exponent);
Value *make_truncated(Call *call, Value *x);
Value *make_negated(Call *call, Value *x);
Value *make_clamp(Call *call, Value *x, double min, double max);
Value *make_compare(Call *call, Predicate predicate, Value *x, Value *y);
Value *make_not(Call *call, Value *x);
Value *make_where(Call *call, Value *condition, Value *if_true, Value *if_false);
Value *make_reduce(Call *call, Op op, Value *x, int axis);
Value *make_concat(Call *call, Values parts, int axis);
Value *make_transposed(Call *call, Value *x); // its last two axes
Value *make_gather(Call *call, Value *x, int axis, Value *indices);

// A bool matrix like the shape's last two axes, true on the diagonals from `lowest` to `highest`.
Value *make_band(Call *call, const Shape *shape, int lowest, int highest);

// Between PyTorch's [N,C,H,W] or [N,C,L], with or without N, and the IR's [N,H,W,C].
Value *make_image(Call *call, Value *x, int spatial_axes);
Value *make_channels_first(Call *call, Value *image, int spatial_axes);
int result_extent(const Call *call, int spatial_axes, int index); // the height, then the width

// Applies `matrix` [size, x's size] along one axis of x.
Value *make_mixed_axis(Call *call, Value *x, int axis, int size, const float *matrix);

// These keep quantised weights as a constant directly under their conversion to float.
Value *permute_weights(Call *call, Value *weights, const int *perm);
Value *reshape_weights(Call *call, Value *weights, Shape shape);

Shape shape_with_axis(Call *call, Shape shape, int axis, int size);
Shape shape_without_axis(Shape shape, int axis);

const void *constant_data(Call *call, const Value *value); // refuses the node if it is not constant
bool is_scalar_constant(Call *call, const Value *value, double *number); // perhaps broadcast

// operators/images.c, where call->variant is the number of spatial axes
Attributes read_window(Call *call);
void pad_for_last_window(Call *call, const Value *x, Attributes *a); // as ceil_mode needs

// operators/matrices.c
Value *make_linear(Call *call, Value *x, Value *weights, Value *bias); // the bias may be null
Value *make_matmul(Call *call, Value *a, Value *b);

// operators/shapes.c
Value *make_strided_slice(Call *call, Value *x, int axis, int begin, int step, int count);
// Repeats the whole axis, or each of its elements, until it has `size`.
Value *make_repeated(Call *call, Value *x, int axis, int size, bool each_element);

// operators/einsum.c
Value *import_einsum(Call *call);

// operators/indexing.c
Value *make_selection(Call *call, Value *x, int axis, const int32_t *positions, int count);
Value *make_taken_along(Call *call, Value *x, int axis, Value *indices, const Shape *result);
Value *make_windows(Call *call, int count, int stride, int size, int dilation); // [count,size]

// operators/attention.c
Value *make_sum_or_mask(Call *call, Value *x, Value *y);
Value *make_softmax(Call *call, Value *x, int axis);
Value *match_guarded_softmax(Call *call, Value *condition, Value *if_true, Value *if_false);
