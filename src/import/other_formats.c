#include "import/other_formats.h"

#include <string.h>

#include "base/files.h"

#define TO_TFLITE(converter)                                                                       \
    "; convert it to TFLite first:\n"                                                              \
    "  converter = tf.lite.TFLiteConverter." converter "\n"                                        \
    "  open(\"model.tflite\", \"wb\").write(converter.convert())"

static const struct {
    const char *magics[4], *extensions[4];
    const char *advice;
} formats[] = {
    {{"version https://git-lfs"},
     {0},
     "this is a Git LFS pointer, not the model; fetch that with 'git lfs pull'"},
    {{"\x89HDF"},
     {".keras"},
     "this is a Keras model" TO_TFLITE("from_keras_model(keras.models.load_model(PATH))")},
    {{0}, {".pb"}, "this is a TensorFlow model" TO_TFLITE("from_saved_model(FOLDER)")},
    {{0},
     {".onnx", ".ort"},
     "this is an ONNX model; export the PyTorch module that it came from:\n" HOW_TO_EXPORT
     "\nor convert it to TFLite:\n  onnx2tf -i model.onnx"},
    {{"\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05"},
     {".safetensors"},
     "this holds weights or a pickle, and no graph; load it into its module and export "
     "that:\n" HOW_TO_EXPORT},
    {{"\x93NUMPY"}, {".npz"}, "this is data; give the model first, and the data to --calibrate"},
    {{"\x1f\x8b"}, {0}, "this is compressed with gzip; unpack the model first"},
    {{0},
     {".c", ".cc", ".cpp", ".h"},
     "this is source code; give the file that its array was made from, or write that again:\n"
     "  grep -o '0x[0-9a-fA-F][0-9a-fA-F]' model.cc | xxd -r -p > model.tflite"},
};

bool file_has_magic(Bytes file, size_t offset, const char *magic) {
    return file.size >= offset + strlen(magic) && !memcmp(file.data + offset, magic, strlen(magic));
}

const char *conversion_advice(const char *path, Bytes file) {
    if (file_has_magic(file, 4, "BP0"))
        return "this is a bundled ExecuTorch program; export it again without --bundleio";
    for (int i = 0; i < COUNT_OF(formats); i++) {
        for (int j = 0; j < COUNT_OF(formats[i].magics); j++) {
            const char *magic = formats[i].magics[j], *extension = formats[i].extensions[j];
            if ((magic && file_has_magic(file, 0, magic)) ||
                (extension && path_has_extension(path, extension)))
                return formats[i].advice;
        }
    }
    return NULL;
}
