#include "support/trials.h"

#include <string.h>

#include "support/operator_cases.h"

int between(Trials *t, int low, int high) {
    return random_int(&t->random, low, high);
}

bool one_in(Trials *t, int count) {
    return between(t, 1, count) == 1;
}

const char *any_rounding(Trials *t) {
    return (const char *[]){"short", "nearest", "double"}[between(t, 0, 2)];
}

int any_channels(Trials *t) {
    return one_in(t, 2) ? PICK(t, 1, 3, 8, 16, 32, 64) : between(t, 1, 40);
}

Codes any_codes(Trials *t, int bits, double scale) {
    return (Codes){bits, bits == 16 ? 0 : one_in(t, 3) ? -128 : between(t, -128, 127), scale};
}

const char *type_text(Trials *t, Codes codes, const char *shape) {
    return pool_format(t->pool, "i%d[%s] scale=%.9g zero=%d", codes.bits, shape, codes.scale,
                       codes.zero);
}

const char *any_clamp(Trials *t, Codes result) {
    if (one_in(t, 2)) return "";
    if (one_in(t, 2)) return "min=0";
    return pool_format(t->pool, "min=%g max=%g", -20 * result.scale, 70 * result.scale);
}

int add_case(Trials *t, const char *name) {
    const OperatorCase *found = operator_cases;
    while (strcmp(found->name, name) != 0) found++;
    return rig_add_text(t->rig, t->kernel, "%s", found->make(t->pool, &t->random));
}

int any_resize(Trials *t) {
    return add_case(t, "resize");
}

int any_recurrent(Trials *t) {
    return add_case(t, "recurrent");
}

void add_trials(Trials *t, const char *kernel, Generator *generate, int count) {
    t->kernel = kernel;
    for (int tried = 0, taken = 0; taken < count; tried++) {
        if (tried == 40 * count) fail_msg("%s takes too few jobs", kernel);
        taken += generate(t) > 0;
    }
}
