#include "passes/manager.h"

#include <string.h>

#include "base/choices.h"
#include "base/map.h"
#include "ir/verify.h"
#include "passes/passes.h"

static void run_layout(const PassCall *call, Graph *graph) {
    optimise_layout(graph, &call->manager->layout, call->stage == STAGE_LOWER);
}

#define PREPARE .in_stage = {[STAGE_PREPARE] = true}
#define LOWER .in_stage = {[STAGE_LOWER] = true}
#define BOTH .in_stage = {true, true}

static const Pass built_in[] = {
    {"affine-to-depthwise", PREPARE, .rewrite = affine_to_depthwise},
    {"drop-key-biases", PREPARE, .rewrite = drop_key_biases},
    {"fold-affine", PREPARE, .rewrite = fold_affine},
    {"fold-constant-channels", LOWER, .transform = fold_constant_channels},
    {"fold-constants", PREPARE, .rewrite = fold_constants},
    {"fold-softmax-scale", PREPARE, .rewrite = fold_softmax_scale},
    {"fuse-clamps", BOTH, .rewrite = fuse_clamps},
    {"fuse-norms", PREPARE, .rewrite = fuse_norms},
    {"fuse-pads", BOTH, .rewrite = fuse_pads},
    {"hoist-slices", PREPARE, .rewrite = hoist_slices},
    {"layout", BOTH, .transform = run_layout},
    {"matmul-to-linear", PREPARE, .rewrite = matmul_to_linear},
    {"merge-duplicates", BOTH, .transform = merge_duplicates},
    {"pool-to-mean", PREPARE, .rewrite = pool_to_mean},
    {"prune-channels", LOWER, .transform = prune_channels},
    {"simplify", PREPARE, .rewrite = simplify},
    {"sink-resizes", PREPARE, .rewrite = sink_resizes},
};

static const char *const default_lists[STAGE_COUNT] = {
    // The second fold and fuse finish a gate such as relu6(x + 3) / 6.
    [STAGE_PREPARE] =
        "fold-constants,simplify,merge-duplicates,hoist-slices,matmul-to-linear,fuse-norms,"
        "fold-softmax-scale,fold-affine,fuse-clamps,fold-affine,fuse-clamps,"
        "drop-key-biases,fuse-pads,pool-to-mean,layout,affine-to-depthwise,sink-resizes",
    [STAGE_LOWER] = "merge-duplicates,fuse-clamps,fuse-pads,layout,fold-constant-channels,"
                    "prune-channels",
};

// Takes the next name off a list. Null at its end.
static const char *next_name(Pool *pool, const char **names) {
    *names += strspn(*names, ", ");
    int length = (int)strcspn(*names, ", ");
    *names += length;
    return length ? pool_format(pool, "%.*s", length, *names - length) : NULL;
}

static const Pass *pass_named(const PassManager *manager, const char *name) {
    Pool *scratch = pool_new(manager->pool->cx);
    const char **names = NEW_ARRAY(scratch, const char *, manager->known.count);
    for (int i = 0; i < manager->known.count; i++) names[i] = manager->known.items[i]->name;
    int index = choose(scratch->cx, "pass", name, names, manager->known.count, sizeof *names);
    pool_free(scratch);
    return manager->known.items[index];
}

PassManager *pass_manager_new(Context *cx, Target target) {
    Pool *pool = pool_new(cx);
    PassManager *manager = NEW(pool, PassManager);
    *manager = (PassManager){.pool = pool, .target = target};
    for (int i = 0; i < COUNT_OF(built_in); i++) VEC_PUSH(pool, &manager->known, &built_in[i]);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        for (const char *rest = default_lists[stage], *name; (name = next_name(pool, &rest));)
            VEC_PUSH(pool, &manager->lists[stage], pass_named(manager, name));
    return manager;
}

void pass_manager_free(PassManager *manager) {
    if (manager) pool_free(manager->pool);
}

static void check_new_name(const PassManager *manager, const char *name) {
    Context *cx = manager->pool->cx;
    if (!name || !*name || *name == '-' || strpbrk(name, ", ") || !strcmp(name, "default") ||
        !strcmp(name, "none") || !strcmp(name, "all"))
        fail_usage(cx, "'%s' cannot name a pass; use a word such as my-pass", name ? name : "");
    for (int i = 0; i < manager->known.count; i++)
        if (!strcmp(manager->known.items[i]->name, name))
            fail_usage(cx, "there is a pass named '%s' already; choose another name", name);
}

static int position_in(const Passes *list, const Pass *pass) {
    int at = 0;
    while (at < list->count && list->items[at] != pass) at++;
    return at;
}

void pass_manager_add(PassManager *manager, Pass pass, const char *before) {
    Pool *pool = manager->pool;
    check_new_name(manager, pass.name);
    const Pass *follower = before ? pass_named(manager, before) : NULL;
    for (Stage stage = 0; follower && stage < STAGE_COUNT; stage++)
        if (pass.in_stage[stage] &&
            position_in(&manager->lists[stage], follower) == manager->lists[stage].count)
            fail_usage(pool->cx, "'%s' does not run in the stage of '%s'; name a pass that does",
                       before, pass.name);
    pass.name = pool_string(pool, pass.name);
    const Pass *added = pool_copy(pool, &pass, sizeof pass);
    VEC_PUSH(pool, &manager->known, added);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (!pass.in_stage[stage]) continue;
        Passes *list = &manager->lists[stage];
        int at = position_in(list, follower);
        VEC_PUSH(pool, list, added);
        memmove(list->items + at + 1, list->items + at, sizeof added * (list->count - 1 - at));
        list->items[at] = added;
    }
}

static void take_out(Passes *list, const Pass *pass) {
    int kept = 0;
    for (int i = 0; i < list->count; i++)
        if (list->items[i] != pass) list->items[kept++] = list->items[i];
    list->count = kept;
}

static Passes selected(const PassManager *manager, Stage stage, const char *names) {
    Pool *pool = manager->pool;
    const Passes *former = &manager->lists[stage];
    Passes list = {0};
    if (*names == '-') names = pool_format(pool, "default,%s", names);
    for (const char *name; (name = next_name(pool, &names));) {
        if (!strcmp(name, "default")) {
            for (int i = 0; i < former->count; i++) VEC_PUSH(pool, &list, former->items[i]);
        } else if (*name == '-') {
            take_out(&list, pass_named(manager, name + 1));
        } else if (strcmp(name, "none") != 0) {
            const Pass *pass = pass_named(manager, name);
            if (pass->in_stage[stage]) VEC_PUSH(pool, &list, pass);
        }
    }
    return list;
}

void pass_manager_select(PassManager *manager, const char *names) {
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        manager->lists[stage] = selected(manager, stage, names);
}

void pass_manager_dump_after(PassManager *manager, const char *name, PassDump *dump, void *user) {
    manager->dump_after = strcmp(name, "all") != 0 ? pass_named(manager, name)->name : NULL;
    manager->dump = dump;
    manager->dump_user = user;
}

static void share_constants(Program *program) {
    Map shared = {pool_new(program->pool->cx)};
    for (int i = 0; i < program->methods.count; i++) {
        Values constants = graph_constants(shared.pool, program->methods.items[i]);
        for (int j = 0; j < constants.count; j++) {
            Value *constant = constants.items[j];
            Bytes bytes = {constant->data, value_bytes(constant)};
            const Value *first = map_get_bytes(&shared, bytes);
            if (first)
                constant->data = first->data;
            else
                map_put_bytes(&shared, bytes, constant);
        }
    }
    pool_free(shared.pool);
}

static void run_on_method(const PassManager *manager, Stage stage, const Pass *pass, Graph *graph) {
    if (pass->transform) {
        PassCall call = {manager, stage, pool_new(graph->pool->cx), pass->user};
        pass->transform(&call, graph);
        pool_free(call.scratch);
    } else {
        FOR_EACH_NODE (node, graph) {
            Builder b = builder_before(graph, node);
            pass->rewrite(&b, node);
        }
    }
    graph_remove_dead_nodes(graph);
}

void pass_manager_run(const PassManager *manager, Stage stage, Program *program) {
    Pool *pool = program->pool;
    for (int i = 0; i < program->methods.count; i++)
        graph_remove_dead_nodes(program->methods.items[i]);
    for (int i = 0; i < manager->lists[stage].count; i++) {
        const Pass *pass = manager->lists[stage].items[i];
        subject_push(pool->cx, pool_format(pool, "pass %s", pass->name));
        for (int j = 0; j < program->methods.count; j++)
            run_on_method(manager, stage, pass, program->methods.items[j]);
        verify_program(program);
        subject_pop(pool->cx);
        if (manager->dump && (!manager->dump_after || manager->dump_after == pass->name))
            manager->dump(manager->dump_user, pass->name, program);
    }
    share_constants(program);
}
