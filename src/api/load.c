// Reads a model of any kind, told by its contents.
#include <openssl/sha.h>
#include <string.h>

#include "api/pipeline.h"
#include "base/writer.h"
#include "emit/wick_file.h"
#include "import/pt2/pt2.h"
#include "import/pte/pte.h"
#include "import/size_limits.h"
#include "import/tflite/tflite.h"

static bool starts_with(Bytes file, size_t offset, const char *magic) {
    return file.size >= offset + strlen(magic) && !memcmp(file.data + offset, magic, strlen(magic));
}

static const char *conversion_advice(const char *path, Bytes file) {
    static const char keras[] =
        "this is a Keras model; convert it to TFLite first:\n"
        "  converter = tf.lite.TFLiteConverter.from_keras_model(keras.models.load_model(PATH))\n"
        "  open(\"model.tflite\", \"wb\").write(converter.convert())";
    if (starts_with(file, 0, "\x89HDF") || path_has_extension(path, ".keras")) return keras;
    if (starts_with(file, 4, "BP0"))
        return "this is a bundled ExecuTorch program; export it again without --bundleio";
    if (path_has_extension(path, ".onnx"))
        return "this is an ONNX model; export the PyTorch module that it came from:\n"
               "  torch.export.save(torch.export.export(model.eval(), (example,)), \"model.pt2\")\n"
               "or convert it to TFLite:\n  onnx2tf -i model.onnx";
    if (starts_with(file, 0, "\x80\x02") || starts_with(file, 0, "\x80\x04") ||
        path_has_extension(path, ".safetensors"))
        return "this holds weights or a pickle, and no graph; load it into its module and export "
               "that:\n"
               "  torch.export.save(torch.export.export(model.eval(), (example,)), \"model.pt2\")";
    return NULL;
}

static Program *import(Pool *scratch, const char *path, Bytes file) {
    Context *cx = scratch->cx;
    const char *advice = conversion_advice(path, file);
    if (!advice && starts_with(file, 0, "PK")) return import_pt2(cx, path, file);
    subject_push(cx, path);
    Program *program;
    if (is_tflite(file)) {
        program = import_tflite(cx, file);
    } else if (is_pte(file)) {
        program = import_pte(cx, file);
    } else if (starts_with(file, 0, "WICK")) {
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
