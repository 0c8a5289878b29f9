// Each case is a short graph, and the operators that the default passes must leave of it.
#include "support/rewrites.h"

#include <string.h>

#include "passes/manager.h"
#include "support/random_graphs.h"

#define IMAGE "input \"x\" %x : f32[1,3,6,6]\n"
#define ROWS "input \"x\" %x : f32[2,5,4]\n"
#define CODES "input \"x\" %x : i8[1,6,6,3] scale=0.05 zero=-9\n"
#define FILTERS "%w = constant ? : f32[3,3,3,3]\n%b = constant ? : f32[3]\n"
#define DENSE "%w = constant ? : f32[4,4]\n%b = constant ? : f32[4]\n"
#define PER_CHANNEL "%k = constant 0.5,2,-1 : f32[3,1,1]\n%s = constant ? : f32[1,3,1,1]\n"
#define NUMBER(name, number) "%" name " = constant " #number " : f32[]\n"
// As the importer gives an operator on images.
#define WRAPPED(result, op, x, rest)                                                               \
    "%in = permute %" x " perm=0,2,3,1\n%out = " op " %in " rest "\n%" result                      \
    " = permute %out perm=0,3,1,2\n"

typedef struct {
    const char *text, *expected; // the text defines %y
} Case;

static const Graph *check_case(Pool *pool, Stage stage, Case c) {
    Program *before =
        parse_with_random_constants(pool, pool_format(pool, "%s\noutput \"y\" %%y", c.text));
    Program *after = program_clone(before);
    pass_manager_run(pass_manager_new(pool->cx, target_named(pool->cx, "cortex-m55", NULL, NULL)),
                     stage, after);
    const Graph *graph = after->methods.items[0];
    assert_same_results(pool, before->methods.items[0], graph, stage == STAGE_LOWER ? 0 : 2e-5);
    if (strcmp(operator_names(pool, graph), c.expected) != 0)
        fail_msg("expected '%s', not '%s', from\n%s", c.expected, operator_names(pool, graph),
                 c.text);
    return graph;
}

#define CHECK_CASES(stage, ...)                                                                    \
    const Case cases[] = {__VA_ARGS__};                                                            \
    for (int i = 0; i < COUNT_OF(cases); i++) check_case(*state, stage, cases[i])

// clang-format off
static void constants_fold_but_broadcasts_stay_small(void **state) {
    CHECK_CASES(STAGE_PREPARE,
        {ROWS "%a = constant ? : f32[4]\n%e = function %a function=exp\n%y = maximum %x %e", "maximum"},
        {"input \"x\" %x : f32[1,2000]\n%a = constant ? : f32[1,1]\n%e = broadcast %a shape=1,2000\n"
         "%y = concat %x %e", "broadcast concat"},
        {"input \"x\" %x : f32[1,2000]\n%a = constant ? : f32[1,1]\n%e = broadcast %a shape=2000,1\n"
         "%w = reshape %e shape=1,2000\n%b = constant : f32[1]\n%y = linear %x %w %b", "linear"},
        {ROWS "%q = constant ? : i8[4,8] scales=0.01,0.02,0.03 along=1\n%f = convert %q : f32[4,8]\n"
         "%t = permute %f perm=1,0\n%w = slice %t begin=2,0 shape=4,4\n%b = constant : f32[4]\n"
         "%y = linear %x %w %b", "convert linear"});
}

static void identities_and_duplicates_go(void **state) {
    CHECK_CASES(STAGE_PREPARE,
        {ROWS NUMBER("one", 1) NUMBER("zero", 0) "%a = mul %one %x\n%b = sub %a %zero\n%c = concat %b\n"
         "%d = pad %c\n%e = slice %d shape=2,5,4\n%f = convert %e\n%g = clamp %f\n"
         "%y = function %g function=tanh", "function"},
        {ROWS NUMBER("zero", 0) "%y = sub %zero %x", "sub"},
        {ROWS "%y = slice %x begin=1,0,0 step=-1,1,1 shape=2,5,4", "slice"},
        {ROWS NUMBER("zero", 0) "%y = maximum %x %zero", "clamp"},
        {ROWS "%m = mean %x reduced=0,1,0\n%e = broadcast %m shape=2,5,4\n%y = sub %x %e", "mean sub"},
        {ROWS NUMBER("p", 3) NUMBER("q", 3) "%a = mul %x %p\n%b = mul %x %q\n%y = maximum %a %b", "mul maximum"},
        {ROWS "%a = clamp %x min=0\n%b = clamp %x min=0.5\n%y = add %a %b", "clamp clamp add"},
        {ROWS "%a = convert %x : i8[2,5,4] scale=0.1\n%y = convert %a : f32[2,5,4]", "convert convert"});
}

static void batch_norm_folds_into_the_layer_before(void **state) {
    CHECK_CASES(STAGE_PREPARE,
        {IMAGE FILTERS PER_CHANNEL WRAPPED("c", "conv", "x", "%w %b padding=1,1,1,1")
         "%m = mul %c %k\n%a = add %m %s\n%y = clamp %a min=0", "permute conv permute"},
        {IMAGE FILTERS PER_CHANNEL WRAPPED("c", "conv_transpose", "x", "%w %b shape=1,8,8,3")
         "%m = div %c %k\n%y = sub %s %m max=0.5", "permute conv_transpose permute"},
        {ROWS DENSE NUMBER("k", 3) "%l = linear %x %w %b\n%m = mul %l %k\n%n = linear %x %w %b min=0\n"
         "%y = add %m %n", "linear linear add"},
        {ROWS DENSE NUMBER("k", 3) "%l = linear %x %w %b min=0\n%y = sub %k %l", "linear"},
        {ROWS DENSE "%l = linear %x %w %b min=0\n%y = add %l %b", "linear add"},
        {ROWS DENSE "%k = constant ? : f32[5,1]\n%l = linear %x %w %b\n%y = mul %l %k", "linear mul"},
        {ROWS DENSE NUMBER("k", 3) "%l = linear %x %w %b\n%m = add %l %k\n%y = mul %l %m", "linear add mul"});
}

static void batch_norm_folds_into_the_layer_after_where_that_is_right(void **state) {
    CHECK_CASES(STAGE_PREPARE,
        {IMAGE FILTERS PER_CHANNEL "%m = mul %x %k\n%a = add %m %s\n" WRAPPED("y", "conv", "a", "%w %b"),
         "permute conv permute"},
        {IMAGE FILTERS PER_CHANNEL "%a = sub %x %s\n%m = mul %a %k\n" WRAPPED("y", "conv", "m", "%w %b padding=1,1,1,1"),
         "sub permute conv permute"},
        {IMAGE PER_CHANNEL "%w = constant ? : f32[6,3,3,1]\n%b = constant ? : f32[6]\n%m = mul %x %k\n%a = add %m %s\n"
         WRAPPED("y", "conv", "a", "%w %b groups=3"), "permute conv permute"},
        {ROWS DENSE "%k = constant 1,1,1,0.001 : f32[4]\n%m = mul %x %k\n%y = linear %m %w %b", "mul linear"});
}

static void a_batch_norm_on_its_own_becomes_a_depthwise_convolution(void **state) {
    CHECK_CASES(STAGE_PREPARE,
        {"input \"x\" %x : f32[1,6,6,3]\n" PER_CHANNEL "%p = permute %x perm=0,3,1,2\n%m = mul %p %k\n%a = add %m %s\n"
         "%r = clamp %a min=0\n%y = permute %r perm=0,2,3,1", "conv"},
        {IMAGE PER_CHANNEL "%m = mul %x %k\n%y = add %m %s", "mul add"});
}

static void clamps_and_pads_fuse(void **state) {
    CHECK_CASES(STAGE_PREPARE,
        {IMAGE FILTERS "%p = pad %x before=0,0,1,2 after=0,0,1,0\n" WRAPPED("y", "conv", "p", "%w %b"),
         "permute conv permute"},
        {IMAGE FILTERS "%p = pad %x before=0,0,1,1 alpha=1\n" WRAPPED("y", "conv", "p", "%w %b"),
         "permute pad conv permute"},
        {"input \"x\" %x : f32[1,3,9]\n%w = constant ? : f32[2,3,1,3]\n%b = constant ? : f32[2]\n"
         "%p = pad %x before=0,0,4\n%r = reshape %p shape=1,3,13,1\n"
         WRAPPED("y", "conv", "r", "%w %b dilation=2,1"), "reshape permute conv permute"},
        {IMAGE "%p = pad %x after=0,0,1,1 alpha=-inf\n" WRAPPED("y", "max_pool", "p", "window=2,2"),
         "permute max_pool permute"},
        {ROWS "%a = add %x %x min=-1 max=0\n%y = clamp %a min=0.25 max=0.5", "add"},
        {ROWS "%a = add %x %x\n%c = clamp %a min=0\n%y = mul %a %c", "add clamp mul"});
}

static void quantised_clamps_and_pads_fuse_exactly(void **state) {
    CHECK_CASES(STAGE_LOWER,
        {CODES "%w = constant ? : i8[4,3,3,3] scale=0.002\n%b = constant ? : i32[4]\n"
         "%p = pad %x before=0,1,1,0 after=0,1,1,0\n%c = conv %p %w %b : i8[1,6,6,4] scale=0.04 zero=5\n"
         "%y = clamp %c min=0 max=3", "conv"},
        // The limit is 2.5 steps, which the two would round apart.
        {CODES "%a = add %x %x rounding=double : i8[1,6,6,3] scale=0.5\n%y = clamp %a max=1.25", "add clamp"});
}

static void a_clamp_after_a_max_pool_moves_to_the_convolution(void **state) {
    const Graph *graph = check_case(*state, STAGE_PREPARE, (Case){
        "input \"x\" %x : f32[1,6,6,3]\n" FILTERS "%c = conv %x %w %b\n%p = max_pool %c window=2,2\n"
        "%y = clamp %p min=0", "conv max_pool"});
    assert_true(graph->first->attributes.min == 0 && graph->last->attributes.min == -INFINITY);
}

static void products_and_averages_take_one_form(void **state) {
    CHECK_CASES(STAGE_PREPARE,
        {ROWS "%w = constant ? : f32[1,4,3]\n%b = constant ? : f32[3]\n%m = matmul %x %w\n%y = add %m %b", "linear"},
        {ROWS "%w = constant ? : f32[3,4]\n%y = matmul %x %w transposed=1", "linear"},
        {ROWS "%w = constant ? : f32[2,4,3]\n%y = matmul %x %w", "matmul"},
        {ROWS "%q = constant ? : i8[4,3] scales=0.01,0.02 along=1\n%w = convert %q : f32[4,3]\n%y = matmul %x %w",
         "convert linear"},
        {IMAGE WRAPPED("y", "average_pool", "x", "window=6,6"), "mean"},
        {IMAGE WRAPPED("y", "average_pool", "x", "window=5,5 stride=5,5"), "permute average_pool reshape"},
        {IMAGE "%a = mean %x reduced=0,0,0,1\n%r = reshape %a shape=1,3,6\n%y = mean %r reduced=0,0,1", "mean reshape"});
}

#define CENTRED(reduced) "%u = mean %x reduced=" reduced "\n%d = sub %x %u\n"
#define VARIANCE(d, reduced) NUMBER("eps", 0.01) "%sq = function %" d " function=pow alpha=2\n" \
    "%var = mean %sq reduced=" reduced "\n%ve = add %var %eps\n"

static void norms_that_are_spelled_out_become_operators(void **state) {
    CHECK_CASES(STAGE_PREPARE,
        {ROWS "%g = constant ? : f32[4]\n" CENTRED("0,0,1") VARIANCE("d", "0,0,1") "%r = function %ve function=sqrt\n"
         "%d2 = sub %x %u\n%n = div %d2 %r\n%m = mul %g %n\n%y = add %m %g", "layer_norm"},
        {IMAGE PER_CHANNEL CENTRED("0,1,0,0") VARIANCE("d", "0,1,0,0") "%r = function %ve function=sqrt\n"
         "%m = mul %k %d\n%n = div %m %r\n%y = add %n %s", "permute layer_norm permute"},
        {ROWS VARIANCE("x", "0,0,1") "%r = function %ve function=rsqrt\n%y = mul %r %x", "rms_norm"},
        {ROWS NUMBER("n", 3) NUMBER("eps", 0.1) CENTRED("0,0,1") "%sq = mul %d %d\n%t = sum %sq reduced=0,0,1\n"
         "%v = div %t %n\n%ve = add %v %eps\n%r = function %ve function=sqrt\n"
         "%i = function %r function=reciprocal\n%y = mul %d %i", "layer_norm"},
        {ROWS CENTRED("0,1,0") VARIANCE("d", "0,0,1") "%r = function %ve function=rsqrt\n%y = mul %d %r",
         "mean sub rms_norm"},
        {ROWS "%sq = mul %x %x\n%t = sum %sq reduced=0,0,1\n%r = function %t function=sqrt\n"
         "%c = clamp %r min=1e-12\n%y = div %x %c", "rms_norm"},
        {ROWS VARIANCE("x", "0,0,1") "%y = div %x %ve", "function mean add div"});
}

static void factors_move_into_softmax(void **state) {
    CHECK_CASES(STAGE_PREPARE,
        {ROWS NUMBER("k", 8) "%a = div %x %k\n%y = softmax %a alpha=2", "softmax"},
        {ROWS NUMBER("k", 0.3) "%mask = constant 0,-inf,-1 : f32[5,5]\n%q = mul %x %k\n"
         "%s = matmul %q %x transposed=1\n%m = mul %s %k\n%a = add %m %mask\n%y = softmax %a", "matmul add softmax"},
        {ROWS NUMBER("k", 3) NUMBER("low", -2) "%keep = constant 1,0 : bool[4]\n%m = mul %x %k\n"
         "%a = where %keep %m %low\n%y = softmax %a", "where softmax"},
        {ROWS NUMBER("k", -2) "%a = mul %x %k\n%y = softmax %a", "mul softmax"});
}

#define HEADS ROWS "%a = function %x function=tanh\n%b = function %x function=exp\n%c = concat %a %b axis=1\n"

static void what_a_slice_leaves_out_is_not_computed(void **state) {
    CHECK_CASES(STAGE_PREPARE,
        {HEADS "%y = slice %c begin=0,6,0 shape=2,3,4", "function slice"},
        {HEADS "%y = slice %c begin=0,4,0 shape=2,3,4", "function function concat slice"},
        {HEADS "%m = matmul %c %x transposed=1\n%r = reshape %m shape=2,10,1,5\n"
         "%y = slice %r begin=0,5,0,0 shape=2,5,1,5", "function matmul reshape"},
        {HEADS "%m = matmul %x %c transposed=1\n%y = slice %m shape=2,5,5", "function matmul"},
        {HEADS "%m = matmul %x %c transposed=1\n%y = slice %m shape=1,5,10", "function function concat matmul slice"});
}

#define QUERIES_AND_KEYS ROWS DENSE "%l = linear %x %w %b\n%q = slice %l shape=2,5,2\n" \
    "%k = slice %l begin=0,0,2 shape=2,5,2\n"
#define SCORES QUERIES_AND_KEYS "%s = matmul %q %k transposed=1\n"
#define MASKED(filler) SCORES NUMBER("low", filler) "%keep = constant 1,0 : bool[5]\n%m = where %keep %s %low\n"

#define ENLARGED(op) "input \"x\" %x : f32[1,3,2,4]\n%e = " op " %x shape=1,6,5,4 grid=half_pixel\n"
#define MIXED(size, rest) "%w = constant ? : f32[3," size ",4]\n%b = constant ? : f32[3]\n%c = conv %e %w %b " rest "\n"
#define TANH "%y = function %c function=tanh"

static void pixelwise_layers_run_before_an_upsampling(void **state) {
    CHECK_CASES(STAGE_PREPARE,
        {ENLARGED("resize_nearest") MIXED("1,1", "min=0") TANH, "conv function resize_nearest"},
        {ENLARGED("resize_bilinear") MIXED("1,1", "") TANH, "conv resize_bilinear function"},
        {ENLARGED("resize_bilinear") MIXED("1,1", "min=0") TANH, "resize_bilinear conv function"},
        {ENLARGED("resize_nearest") MIXED("1,2", "") TANH, "resize_nearest conv function"},
        {ENLARGED("resize_nearest") MIXED("1,1", "stride=2,1") TANH, "resize_nearest conv function"},
        {ENLARGED("resize_nearest") MIXED("1,1", "padding=0,0,1,0") TANH, "resize_nearest conv function"},
        {ENLARGED("resize_nearest") MIXED("1,1", "") "%y = concat %c %e axis=3", "resize_nearest conv concat"});
}

static void only_the_biases_that_softmax_ignores_go(void **state) {
    const struct { Case c; bool dropped; } cases[] = {
        {{SCORES "%y = softmax %s", "linear slice slice matmul softmax"}, true},
        {{SCORES "%t = constant ? : f32[5,5]\n%a = add %s %t\n%y = softmax %a", "linear slice slice matmul add softmax"}, true},
        {{MASKED(-inf) "%y = softmax %m", "linear slice slice matmul where softmax"}, true},
        {{MASKED(-2) "%y = softmax %m", "linear slice slice matmul where softmax"}},
        {{SCORES "%p = softmax %s\n%y = matmul %p %k", "linear slice slice matmul softmax matmul"}},
        {{SCORES "%p = softmax %s\n%y = add %p %s", "linear slice slice matmul softmax add"}},
        {{SCORES "%r = reshape %s shape=2,25\n%y = softmax %r", "linear slice slice matmul reshape softmax"}},
        {{QUERIES_AND_KEYS "%r = reshape %q shape=2,2,5\n%s = matmul %r %k\n%y = softmax %s", "linear slice slice reshape matmul softmax"}},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const float *bias = node_input(check_case(*state, STAGE_PREPARE, cases[i].c)->first, 2)->data;
        assert_true(bias[0] != 0 && bias[1] != 0);
        assert_int_equal(bias[2] == 0 && bias[3] == 0, cases[i].dropped);
    }
}
// clang-format on

// A float that is off by a rounding may quantise to another code.
static bool quantises(const Graph *graph) {
    FOR_EACH_NODE (node, graph) {
        if (node->op == OP_CONVERT && node_result(node)->type != F32) return true;
    }
    return false;
}

static void both_lists_keep_the_results_of_random_graphs(void **state) {
    (void)state;
    for (int seed = 0; seed < 3000; seed++) {
        Context *cx = context_new();
        Program *program = program_new(cx);
        Pool *pool = program->pool;
        Graph *graph = random_graph(pool, &(Random){seed}, (GraphRecipe){4 + seed % 17, 5});
        VEC_PUSH(pool, &program->methods, graph_clone(pool, graph));
        Stage stage = seed % 2 || quantises(graph) ? STAGE_LOWER : STAGE_PREPARE;
        pass_manager_run(pass_manager_new(cx, target_named(cx, "cortex-m0", NULL, NULL)), stage,
                         program);
        assert_same_results(pool, graph, program->methods.items[0],
                            stage == STAGE_LOWER ? 0 : 1e-4);
        context_free(cx);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(constants_fold_but_broadcasts_stay_small),
        TEST(identities_and_duplicates_go),
        TEST(batch_norm_folds_into_the_layer_before),
        TEST(batch_norm_folds_into_the_layer_after_where_that_is_right),
        TEST(a_batch_norm_on_its_own_becomes_a_depthwise_convolution),
        TEST(clamps_and_pads_fuse),
        TEST(quantised_clamps_and_pads_fuse_exactly),
        TEST(a_clamp_after_a_max_pool_moves_to_the_convolution),
        TEST(products_and_averages_take_one_form),
        TEST(norms_that_are_spelled_out_become_operators),
        TEST(factors_move_into_softmax),
        TEST(what_a_slice_leaves_out_is_not_computed),
        TEST(pixelwise_layers_run_before_an_upsampling),
        TEST(only_the_biases_that_softmax_ignores_go),
        TEST(both_lists_keep_the_results_of_random_graphs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
