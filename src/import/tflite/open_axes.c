// A model that was converted without a batch size has open axes, where its file says 1. Their true
// sizes follow from those of the inputs.
#include "import/tflite/importer.h"

static bool is_open(const Importer *im, int result, int axis) {
    FlatTable tensor = flat_table_at(im->tensors, (int)flat_int_at(im->outputs, result));
    FlatVector sizes = flat_vector(tensor, TENSOR_SHAPE_SIGNATURE, FLAT_I32);
    return axis < sizes.count && flat_int_at(sizes, axis) < 0;
}

int open_axis_count(const Importer *im, int result) {
    int count = 0;
    for (int axis = 0; axis < MAX_RANK; axis++) count += is_open(im, result, axis);
    return count;
}

Shape operand_shape(Importer *im, int index) {
    Shape shape = {0};
    shape.rank = operand_ints(im, index, shape.dims, MAX_RANK);
    return shape;
}

Shape result_shape(Importer *im, int operand_index) {
    Shape shape =
        open_axis_count(im, 0) ? operand_shape(im, operand_index) : declared_result(im, 0).shape;
    if (!shape_is_valid(&shape)) fail(im->cx, "its result is empty or too large");
    return shape;
}

Shape with_axis_inferred(Shape shape, int axis, int elements) {
    shape.dims[axis] = 1;
    if (shape_is_valid(&shape)) shape.dims[axis] = elements / shape_elements(&shape);
    return shape;
}

Shape settled_shape(const Importer *im, int result, const Value *value) {
    Shape declared = declared_result(im, result).shape, shape = declared;
    int elements = value_elements(value), open_count = open_axis_count(im, result);
    for (int axis = 0; axis < shape.rank && elements != shape_elements(&declared); axis++) {
        if (!is_open(im, result, axis)) continue;
        if (open_count == 1)
            shape = with_axis_inferred(shape, axis, elements);
        else if (value->shape.rank == shape.rank)
            shape.dims[axis] = value->shape.dims[axis];
    }
    if (!shape_is_valid(&shape) || shape_elements(&shape) != elements)
        fail(im->cx, "it gives the shape %s where the file says %s; convert with fixed input sizes",
             shape_text(im->file->scratch, &value->shape),
             shape_text(im->file->scratch, &declared));
    return shape;
}
