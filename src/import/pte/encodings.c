// The file gives tensors no scales or zero points; only some operators state them for their
// operands. Tensors between which codes pass unchanged form a group, and the first statement about
// any of them holds for all. A group whose scale is never stated gets 1, which no result depends
// on.
#include <string.h>

#include "base/sets.h"
#include "import/pte/reader.h"

typedef struct Group {
    struct Group *parent;
    Quant quant;
    bool has_scale, has_zero_point;
} Group;

typedef struct {
    Reader *reader;
    Map groups;
    Call call; // the node in hand, for its arguments
} Finder;

static Group *group_of(Finder *f, const char *name) {
    Group *group = map_get(&f->groups, name);
    if (!group) map_put(&f->groups, name, group = NEW(f->reader->pool, Group));
    CLIMB_TO_ROOT(group);
    return group;
}

static bool holds_codes(const Finder *f, const char *name) {
    Type type = tensor_info(f->reader->cx, json_object_get(f->reader->tensors, name)).type;
    return type == I8 || type == U8 || type == I16;
}

// The integer tensors in an argument, or in a list of results.
static void collect_codes(const Finder *f, json_t *json, Names *names) {
    const char *name = json_string_value(json_object_get(json, "name")), *key;
    if (name && holds_codes(f, name)) VEC_PUSH(f->reader->pool, names, name);
    json_t *member;
    json_object_foreach(json, key, member) collect_codes(f, member, names);
    for (size_t i = 0; i < json_array_size(json); i++)
        collect_codes(f, json_array_get(json, i), names);
}

// `role` is an argument, or "output".
static Names codes_in(const Finder *f, const char *role) {
    Names names = {0};
    collect_codes(f,
                  strcmp(role, "output") != 0 ? arg_json(&f->call, role)
                                              : json_object_get(f->call.json, "outputs"),
                  &names);
    return names;
}

static bool calls(const Finder *f, const char *part) {
    return strstr(json_text_at(f->call.json, "target"), part);
}

// A portable operator that would compute on codes is refused later.
static void join_groups(Finder *f) {
    static const char *const roles[] = {"self", "other", "src", "tensors"};
    bool requantises = (calls(f, "quantize") && !calls(f, "pool2d")) ||
                       calls(f, "cortex_m.softmax") || calls(f, "Backend");
    Names results = codes_in(f, "output");
    if (requantises || !results.count) return;
    for (int i = 0; i < COUNT_OF(roles); i++)
        collect_codes(f, arg_json(&f->call, roles[i]), &results);
    for (int i = 1; i < results.count; i++) {
        Group *first = group_of(f, results.items[0]), *other = group_of(f, results.items[i]);
        if (other != first) other->parent = first;
    }
}

// NaN if the argument is absent, or is no plain number.
static double number_named(const Finder *f, const char *name) {
    json_t *argument = arg_json(&f->call, name);
    json_t *number = json_object_iter_value(json_object_iter(argument));
    return json_is_number(number) ? json_number_value(number) : NAN;
}

static void state(Finder *f, const char *role, double scale, double zero_point) {
    Names names = codes_in(f, role);
    if (!names.count) return;
    Group *group = group_of(f, names.items[0]);
    if (!group->has_scale && scale > 0 && scale < 0x1p100) {
        group->quant.scale = (float)scale;
        group->has_scale = true;
    }
    if (!group->has_zero_point && fabs(zero_point) <= 1 << 15) {
        group->quant.zero_point = (int)zero_point;
        group->has_zero_point = true;
    }
}

static void state_conversions(Finder *f) {
    if (calls(f, "quantize_per_tensor"))
        state(f, calls(f, "dequantize") ? "self" : "output", number_named(f, "scale"),
              number_named(f, "zero_point"));
}

static void state_operands(Finder *f) {
    static const char *const roles[] = {"self", "other", "output"};
    Pool *pool = f->reader->pool;
    if (!calls(f, "cortex_m.")) return;
    if (calls(f, "softmax")) {
        state(f, "self",
              softmax_scale(number_named(f, "self_multiplier"), number_named(f, "self_shift")),
              NAN);
        state(f, "output", SOFTMAX_OUTPUT_SCALE, NAN);
    }
    for (int i = 0; i < COUNT_OF(roles); i++) {
        double zero_point = number_named(f, pool_format(pool, "%s_zero_point", roles[i]));
        if (isnan(zero_point))
            zero_point = -number_named(f, pool_format(pool, "%s_offset", roles[i]));
        if (zero_point >= INT8_MIN && zero_point <= INT8_MAX) state(f, roles[i], NAN, zero_point);
    }
}

// The portable clamp and pad take codes for their numbers when they work on codes.
static void redirect_to_codes(Finder *f) {
    Names self = codes_in(f, "self");
    if (!self.count || !map_get(&f->reader->exported.encodings, self.items[0])) return;
    if (calls(f, "aten.clamp"))
        json_object_set_new(f->call.json, "target", json_string("cortex_m.clamp"));
    if (calls(f, "aten.constant_pad_nd"))
        json_object_set_new(f->call.json, "target", json_string("cortex_m.constant_pad_nd"));
}

static void for_each_node(Finder *f, void (*visit)(Finder *)) {
    for (size_t i = 0; i < json_array_size(f->reader->nodes); i++) {
        f->call.json = json_array_get(f->reader->nodes, i);
        visit(f);
    }
}

void find_encodings(Reader *r) {
    Finder f = {r, {r->pool}, {r->cx, r->pool}};
    for_each_node(&f, join_groups);
    for_each_node(&f, state_conversions);
    for_each_node(&f, state_operands);
    const char *name;
    json_t *meta;
    json_object_foreach(r->tensors, name, meta) {
        Group *group = group_of(&f, name);
        if (!group->has_scale) group->quant.scale = 1;
        if (group->has_scale || group->has_zero_point)
            map_put(&r->exported.encodings, name, &group->quant);
    }
    for_each_node(&f, redirect_to_codes);
}
