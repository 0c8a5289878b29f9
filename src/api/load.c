// Reads a model of any kind, told by its contents.
#include <openssl/sha.h>
#include <string.h>

#include "api/pipeline.h"
#include "base/writer.h"
#include "emit/wick_file.h"
#include "import/other_formats.h"
#include "import/pt2/pt2.h"
#include "import/pte/pte.h"
#include "import/size_limits.h"
#include "import/tflite/tflite.h"

static Program *import(Pool *scratch, const char *path, Bytes file) {
    Context *cx = scratch->cx;
    const char *advice = conversion_advice(path, file);
    if (!advice && file_has_magic(file, 0, "PK")) return import_pt2(cx, path, file);
    subject_push(cx, path);
    Program *program;
    if (is_tflite(file)) {
        program = import_tflite(cx, file);
    } else if (is_pte(file)) {
        program = import_pte(cx, file);
    } else if (file_has_magic(file, 0, "WICK")) {
        WickFile stored = wick_file_read(scratch, file);
        program = wick_file_program(cx, &stored);
        program->quantised = true;
    } else {
        fail(cx, "%s",
             advice ? advice
             : file.size
                 ? "this is not a .pt2, .tflite, .pte or .wick model; docs/pytorch.md shows how "
                   "to export one"
                 : "the file is empty; export the model again");
    }
    subject_pop(cx);
    return program;
}

static const char *sha256_of(Pool *pool, Bytes file) {
    uint8_t digest[SHA256_DIGEST_LENGTH] = {0};
    SHA256(file.data, file.size, digest);
    Writer text = {pool};
    for (size_t i = 0; i < sizeof digest; i++) write_text(&text, "%02x", digest[i]);
    return written_text(&text);
}

Program *load_program(Context *cx, const char *path) {
    Pool *scratch = pool_new(cx);
    const char *saved_model = path_join(scratch, path, "saved_model.pb");
    if (path_exists(saved_model)) path = saved_model; // for the advice
    Bytes file = file_read(scratch, path);
    limit_memory_for_reading(scratch, file.size);
    Program *program = import(scratch, path, file);
    subject_push(cx, path);
    check_tensor_total(program);
    subject_pop(cx);
    // A .wick file still stands for the model that it was compiled from.
    if (!program->source_path) {
        program->source_hash = sha256_of(program->pool, file);
        program->source_path = path_absolute(program->pool, path);
    }
    pool_free(scratch);
    return program;
}
