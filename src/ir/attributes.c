#include "ir/attributes.h"

#include <string.h>

#define QUOTED(name, text) text,
#define CHOICES(LIST) ((const char *const[]){LIST(QUOTED) NULL})
#define FIELD(name, ...)                                                                           \
    { #name, offsetof(Attributes, name), sizeof(((Attributes *)0)->name), __VA_ARGS__ }

const Field attribute_fields[] = {
    FIELD(window, FIELD_INTS),
    FIELD(stride, FIELD_INTS),
    FIELD(dilation, FIELD_INTS),
    FIELD(padding, FIELD_INTS),
    FIELD(groups, FIELD_INTS),
    FIELD(axis, FIELD_INTS),
    FIELD(perm, FIELD_PER_AXIS),
    FIELD(reduced, FIELD_PER_AXIS),
    FIELD(begin, FIELD_PER_AXIS),
    FIELD(step, FIELD_PER_AXIS),
    FIELD(before, FIELD_PER_AXIS),
    FIELD(after, FIELD_PER_AXIS),
    FIELD(shape, FIELD_SHAPE),
    FIELD(min, FIELD_REAL),
    FIELD(max, FIELD_REAL),
    FIELD(alpha, FIELD_REAL),
    FIELD(transposed, FIELD_INTS),
    FIELD(reversed, FIELD_INTS),
    FIELD(int64, FIELD_INTS),
    FIELD(rounding, FIELD_CHOICE, CHOICES(ROUNDINGS)),
    FIELD(rescales, FIELD_RESCALES),
    FIELD(function, FIELD_CHOICE, CHOICES(FUNCTIONS)),
    FIELD(predicate, FIELD_CHOICE, CHOICES(PREDICATES)),
    FIELD(pad_mode, FIELD_CHOICE, CHOICES(PAD_MODES)),
    FIELD(grid, FIELD_CHOICE, CHOICES(GRIDS)),
    FIELD(name, FIELD_TEXT),
    {0},
};

const Field *field_named(const char *name) {
    for (const Field *field = attribute_fields; field->name; field++)
        if (!strcmp(field->name, name)) return field;
    return NULL;
}

bool field_equal(const Field *field, const Attributes *a, const Attributes *b, int rank) {
    if (field->kind == FIELD_SHAPE) return shape_equal(&a->shape, &b->shape);
    if (field->kind == FIELD_TEXT) return !strcmp(a->name ? a->name : "", b->name ? b->name : "");
    if (field->kind == FIELD_RESCALES)
        return a->rescales.count == b->rescales.count &&
               (!a->rescales.count ||
                !memcmp(a->rescales.items, b->rescales.items, sizeof(Rescale) * a->rescales.count));
    size_t bytes = field->kind == FIELD_PER_AXIS ? (size_t)rank * sizeof(int) : field->bytes;
    return !memcmp((const char *)a + field->offset, (const char *)b + field->offset, bytes);
}
