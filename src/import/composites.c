#include "import/composites.h"

Value *build_floor_quotient(const Builder *b, Value *x, Value *y) {
    Value *quotient = BUILD(b, OP_DIV, ATTRIBUTES(), x, y);
    if (quotient->type == F32)
        return BUILD(b, OP_FUNCTION, ATTRIBUTES(.function = FN_FLOOR), quotient);
    // Truncation gave one too many where what remains has the other sign than the divisor.
    Value *rest = BUILD(b, OP_SUB, ATTRIBUTES(), x, BUILD(b, OP_MUL, ATTRIBUTES(), quotient, y));
    Value *sign = BUILD(b, OP_CLAMP, ATTRIBUTES(.min = -1, .max = 1), y);
    Value *is_over = BUILD(b, OP_COMPARE, ATTRIBUTES(.predicate = IS_LESS),
                           BUILD(b, OP_MUL, ATTRIBUTES(), rest, sign),
                           build_filled(b->graph, I32, (Shape){0}, 0));
    return BUILD(b, OP_SUB, ATTRIBUTES(), quotient,
                 build_convert(b, is_over, I32, (Quant){0}, ROUND_NEAREST));
}

Value *build_scan(const Builder *b, Op op, Value *x, int axis) {
    for (int step = 1, size = x->shape.dims[axis]; step < size; step *= 2) {
        Value *done = build_slice(b, x, axis, 0, step);
        Value *earlier = build_slice(b, x, axis, 0, size - step);
        Value *later = build_slice(b, x, axis, step, size - step);
        x = BUILD(b, OP_CONCAT, ATTRIBUTES(.axis = axis), done,
                  BUILD(b, op, ATTRIBUTES(), earlier, later));
    }
    return x;
}

Value *build_product(const Builder *b, Value *x, int axis) {
    return build_slice(b, build_scan(b, OP_MUL, x, axis), axis, x->shape.dims[axis] - 1, 1);
}
