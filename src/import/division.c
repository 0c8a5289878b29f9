#include "import/division.h"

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
