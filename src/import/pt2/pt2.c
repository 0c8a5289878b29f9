#include "import/pt2/pt2.h"

#include <string.h>

#include "import/other_formats.h"
#include "import/pt2/importer.h"
#include "ir/verify.h"

enum { SCHEMA_MAJOR = 8 };

static bool entry_says(Pool *pool, Archive *archive, const char *top_folder, const char *name,
                       const char *text) {
    const char *entry = pool_format(pool, "%s%s", top_folder, name);
    return archive_has(archive, entry) &&
           !strcmp((const char *)archive_read(pool, archive, entry).data, text);
}

static bool has_file_named(Archive *archive, const char *name) {
    Names entries = archive_names(archive);
    for (int i = 0; i < entries.count; i++)
        if (!strcmp(path_file_name(entries.items[i]), name)) return true;
    return false;
}

static _Noreturn void fail_other_format(Context *cx, Archive *archive) {
    if (archive && has_file_named(archive, "serialized_exported_program.json"))
        fail(cx, "this archive has an older format, with pickled weights; "
                 "export the model again with PyTorch 2.9 or later");
    if (archive && has_file_named(archive, "constants.pkl"))
        fail(cx, "this is TorchScript; build the model in Python and export it:\n" HOW_TO_EXPORT);
    if (archive && has_file_named(archive, "data.pkl"))
        fail(cx, "this is a pickle from torch.save, such as a state_dict, and wick never "
                 "unpickles; build the model in Python and export it:\n"
                 "  model.load_state_dict(torch.load(path))\n" HOW_TO_EXPORT);
    fail(cx, "this is not a .pt2 archive; write one with:\n" HOW_TO_EXPORT);
}

// The folder that holds every entry, with its slash. It is named after the file when it was saved.
static const char *find_top_folder(Pool *pool, Archive *archive) {
    Names entries = archive_names(archive);
    const char *first = entries.count ? entries.items[0] : "";
    const char *top = pool_format(pool, "%.*s/", (int)strcspn(first, "/"), first);
    if (!entry_says(pool, archive, top, "archive_format", "pt2"))
        fail_other_format(pool->cx, archive);
    if (entry_says(pool, archive, top, "byteorder", "big"))
        fail(pool->cx, "the archive is big-endian; export the model on a little-endian machine");
    return top;
}

static Exported read_program(Pool *pool, Archive *archive, const char *top_folder,
                             const char *entry) {
    Context *cx = pool->cx;
    json_t *json = json_parse(pool, archive_read(pool, archive, entry), entry);
    int64_t major = json_int(cx, json_member(cx, json, "schema_version", JSON_OBJECT), "major");
    if (major != SCHEMA_MAJOR)
        fail(cx,
             "the graph has schema version %lld and wick reads %d; export the model with "
             "PyTorch 2.9 to 2.16",
             (long long)major, SCHEMA_MAJOR);
    const char *dialect = json_string_value(json_array_get(json_object_get(json, "verifiers"), 0));
    char *name = pool_string(pool, path_file_name(entry));
    *strrchr(name, '.') = '\0';
    return (Exported){name, json_member(cx, json, "graph_module", JSON_OBJECT),
                      weights_open(pool, archive, top_folder, name),
                      !dialect || strcmp(dialect, "TRAINING") != 0};
}

static ExportedList read_programs(Pool *pool, Bytes file) {
    if (!is_archive(file)) fail_other_format(pool->cx, NULL);
    Archive *archive = archive_open(pool, file);
    const char *top_folder = find_top_folder(pool, archive);
    const char *folder = pool_format(pool, "%smodels/", top_folder);
    Names entries = archive_names(archive);
    ExportedList programs = {0};
    for (int i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        if (!strncmp(entry, folder, strlen(folder)) && path_has_extension(entry, ".json"))
            VEC_PUSH(pool, &programs, read_program(pool, archive, top_folder, entry));
    }
    if (!programs.count)
        fail(pool->cx, "the archive holds no exported program; write one with:\n" HOW_TO_EXPORT);
    return programs;
}

// Null if it found state that it had taken for constants. `state_names` has that state afterwards.
static Program *import_programs(Pool *pool, const ExportedList *programs, const Map *operators,
                                Map *state_names) {
    Context *cx = pool->cx;
    Program *program = program_new(cx);
    Unsupported unsupported = {pool};
    Names notes = {0};
    size_t state_count = state_names->count;
    for (Exported *source = programs->items; source < programs->items + programs->count; source++) {
        bool is_default = programs->count == 1 && !strcmp(source->name, "model");
        Graph *graph = program_add_method(program, is_default ? "forward" : source->name);
        Importer importer = {cx,
                             pool,
                             graph,
                             &source->weights,
                             operators,
                             state_names,
                             {pool},
                             &source->encodings,
                             .known = {pool, graph}};
        import_method(&importer, source->module, &unsupported, &notes);
        if (!source->decomposed && !importer.has_false_shapes)
            unsupported.advice = "Saving the result of run_decompositions() may also help.";
    }
    unsupported_check(&unsupported);
    if (state_names->count > state_count) {
        program_free(program);
        return NULL;
    }
    for (int i = 0; i < program->methods.count; i++)
        if (!program->methods.items[i]->outputs.count)
            fail(cx, "'%s' returns no tensor; return the model's result",
                 program->methods.items[i]->name);
    verify_program(program);
    for (int i = 0; i < notes.count; i++) note(cx, "%s", notes.items[i]);
    return program;
}

Program *import_exported(Pool *pool, const ExportedList *programs, const Map *operators) {
    Map state_names = {pool};
    Program *program = NULL;
    while (!program) program = import_programs(pool, programs, operators, &state_names);
    return program;
}

Program *import_pt2(Context *cx, const char *path, Bytes file) {
    subject_push(cx, path);
    Pool *pool = pool_new(cx);
    ExportedList programs = read_programs(pool, file);
    Map operators = operator_index(pool);
    Program *program = import_exported(pool, &programs, &operators);
    pool_free(pool);
    subject_pop(cx);
    return program;
}
