#include "support/test.h"

#include "ir/build.h"
#include "ir/target.h"
#include "ir/verify.h"
#include "support/text.h"

static const char sample[] =
    "method \"forward\"\n"
    "input \"x\" %0 : i8[1,8,8,3] scale=0.25 zero=-128 source=f32 channels_last\n"
    "%1 = constant 0,0 : i8[2] scale=0.5\n"
    "input \"memory\" %2 : i8[2] scale=0.5 state %1\n"
    "%3 = constant 1,2,3,4,5,-6 : i8[2,1,1,3] scales=0.5,0.125 along=0\n"
    "%4 = constant 7,8 : i32[2]\n"
    "%5 = conv %0 %3 %4 stride=2,2 min=0 rounding=double : i8[1,4,4,2] scale=0.5 named \"relu\" "
    "from \"conv2d\" \"a\\22b\" \"\"\n"
    "%6 = add %5 %2 : i8[1,4,4,2] scale=1\n"
    "output \"y\" %6 source=f32\n"
    "output \"memory\" %2 state\n";

static Graph *parse(Pool *pool, const char *text) {
    return parse_text(pool, text)->methods.items[0];
}

static void text_survives_a_blob_and_a_clone(void **state) {
    Pool *pool = *state;
    Program *program = parse_text(pool, sample);
    Writer blob = {pool};
    const char *stored = program_text(pool, program, &blob);
    Program *reread = program_parse(pool->cx, stored, written_bytes(&blob));
    Program *clone = program_clone(reread);
    program_free(reread);
    assert_string_equal(program_text(pool, clone, NULL), sample);
}

static void bad_text_names_its_line_and_cause(void **state) {
    Pool *pool = *state;
    static const char *const cases[][2] = {
        {"%y = frobnicate %x", "line 2: there is no operator 'frobnicate'"},
        {"%y = add %x %z", "%z is not defined"},
        {"%y = reshape %x shape=5", "reshape of [2,3] needs a shape of as many elements"},
        {"%y = permute %x perm=1,1", "each axis once"},
        {"%y = clamp %x axis=1", "clamp has no attribute 'axis'"},
        {"%y = clamp %x : f32[3,2]", "clamp gives [2,3], not [3,2]"},
        {"%y = clamp %x : i8[2,3] scale=1", "must share a type and a scale"},
        {"%y = constant 300 : i8[1]", "300 is no int8"},
        {"%y = constant @4 : i8[1]", "outside the file"},
        {"%y = constant : i8[65536,65536]", "a tensor must have"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_fails(pool->cx, cases[i][1],
                     parse(pool, pool_format(pool, "input \"x\" %%x : f32[2,3]\n%s", cases[i][0])));
}

static void a_loop_may_replace_the_node_that_it_is_on(void **state) {
    Graph *graph = parse(*state, "input \"x\" %x : f32[2,3,4]\n%a = clamp %x\n%b = add %a %a\n"
                                 "%c = clamp %b\noutput \"y\" %c");
    FOR_EACH_NODE (node, graph) {
        if (node->op != OP_CLAMP) continue;
        value_replace_uses(graph, node_result(node), node_input(node, 0));
        node_remove(graph, node);
    }
    verify_graph(graph);
    assert_int_equal(graph->node_count, 1);
    assert_ptr_equal(value_only_user(graph->inputs.items[0].value), graph->first);
    Value *moved = build_move_axis(&(Builder){graph}, node_result(graph->first), 0, 2);
    assert_true(shape_equal(&moved->shape, &SHAPE(3, 4, 2)));
    assert_true(graph_remove_dead_nodes(graph));
}

static void an_impossible_or_mistyped_target_is_explained(void **state) {
    Context *cx = ((Pool *)*state)->cx;
    assert_int_equal(target_named(cx, "cortex-m55", "dsp", NULL).isa, ISA_DSP);
    assert_fails(cx, "the cortex-m4 has no helium", target_named(cx, "cortex-m4", "helium", NULL));
    assert_fails(cx, "did you mean cortex-m55?", target_named(cx, "cortex-m5", NULL, NULL));
    assert_fails(cx, "did you mean ethos-u55-128?",
                 target_named(cx, "cortex-m55", NULL, "ethos-u55-129"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(text_survives_a_blob_and_a_clone),
        TEST(bad_text_names_its_line_and_cause),
        TEST(a_loop_may_replace_the_node_that_it_is_on),
        TEST(an_impossible_or_mistyped_target_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
