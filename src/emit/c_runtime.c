#include "emit/c_runtime.h"

#include <ctype.h>
#include <string.h>

#include "base/embedded.h"
#include "base/files.h"
#include "base/writer.h"

#define INCLUDE "#include \""
#define PREFIX "wick_"

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

static bool in_identifier(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

// These types keep their names, so that one kernel of a user's serves every model.
static bool is_shared_type(const char *text) {
    static const char *const shared[] = {"wick_call", "wick_kernel"};
    for (int i = 0; i < COUNT_OF(shared); i++)
        if (starts_with(text, shared[i]) && !in_identifier(text[strlen(shared[i])])) return true;
    return false;
}

static Bytes copy_source(Pool *pool, const char *text, const char *name, Names *includes) {
    Writer out = {pool};
    const char *copied = text;
    for (const char *at = text; *at; at++) {
        if (*at == '#' && starts_with(at, INCLUDE)) {
            at += strlen(INCLUDE);
            int length = (int)strcspn(at, "\"");
            const char *included = path_file_name(pool_format(pool, "%.*s", length, at));
            VEC_PUSH(pool, includes, included);
            write_text(&out, "%.*s%s", (int)(at - copied), copied, included);
            copied = at += length;
        } else if (name && *at == *PREFIX && starts_with(at, PREFIX) &&
                   (at == text || !in_identifier(at[-1])) && !is_shared_type(at)) {
            write_text(&out, "%.*s%s_", (int)(at - copied), copied, name);
            copied = at;
        }
    }
    write_text(&out, "%s", copied);
    return written_bytes(&out);
}

static bool has_file(const OutputFiles *files, const char *file_name) {
    for (int i = 0; i < files->count; i++)
        if (!strcmp(files->items[i].name, file_name)) return true;
    return false;
}

// Most build systems would make one x.o of both x.c and x.S.
static const char *name_in_folder(Pool *pool, const char *file_name) {
    if (!path_has_extension(file_name, ".S")) return file_name;
    return pool_format(pool, "%.*s_arm.S", (int)strcspn(file_name, "."), file_name);
}

void add_runtime_source(Pool *pool, OutputFiles *files, const char *file_name, const char *name) {
    size_t stem = strcspn(file_name, ".") + 1;
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        const char *sibling = path_file_name(file->path);
        if (!starts_with(file->path, "runtime/") || strncmp(sibling, file_name, stem) != 0)
            continue;
        sibling = name_in_folder(pool, sibling);
        if (has_file(files, sibling)) continue;
        Names includes = {0};
        VEC_PUSH(pool, files,
                 (OutputFile){sibling, copy_source(pool, file->text, name, &includes)});
        for (int i = 0; i < includes.count; i++)
            add_runtime_source(pool, files, includes.items[i], name);
    }
    if (!has_file(files, name_in_folder(pool, file_name)))
        fail(pool->cx, "the runtime has no file %s", file_name);
}

const char *kernel_symbol(Pool *pool, const Kernel *kernel, const char *name) {
    if (!kernel->source) return kernel->name;
    return pool_format(pool, "%s%s" PREFIX "%s", name ? name : "", name ? "_" : "", kernel->name);
}
