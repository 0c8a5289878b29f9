#include "emit/folder.h"

#include <string.h>

#include "base/map.h"
#include "base/staging.h"

static const char metadata_name[] = "model.json";

void add_metadata_file(Pool *pool, OutputFiles *files, json_t *metadata) {
    json_t *names = json_array();
    json_object_set_new(metadata, "files", names);
    for (int i = 0; i < files->count; i++)
        json_array_append_new(names, json_string(files->items[i].name));
    json_array_append_new(names, json_string(metadata_name));
    const char *text = json_printed(pool, metadata);
    VEC_PUSH(pool, files, (OutputFile){metadata_name, {(const uint8_t *)text, strlen(text)}});
}

json_t *folder_metadata(Pool *pool, const char *folder) {
    const char *path = path_join(pool, folder, metadata_name);
    if (!path_exists(folder))
        fail(pool->cx, "%s does not exist; write it with 'wick compile -o'", folder);
    json_t *metadata = path_exists(path) ? json_read_file(pool, path) : NULL;
    if (!*json_text_at(metadata, "wick"))
        fail(pool->cx, "%s is not a folder that wick wrote; give the -o folder of 'wick compile'",
             folder);
    return metadata;
}

static Names listed_files(Pool *pool, const char *folder) {
    const json_t *metadata =
        json_owned(pool, json_load_file(path_join(pool, folder, metadata_name), 0, NULL));
    const json_t *list =
        *json_text_at(metadata, "wick") ? json_object_get(metadata, "files") : NULL;
    Names names = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (name && is_staged_name(name)) VEC_PUSH(pool, &names, name);
    }
    return names;
}

OutputFiles output_folder_read(Pool *pool, const char *folder) {
    folder_metadata(pool, folder);
    Names names = listed_files(pool, folder);
    OutputFiles files = {0};
    for (int i = 0; i < names.count; i++)
        VEC_PUSH(
            pool, &files,
            (OutputFile){names.items[i], file_read(pool, path_join(pool, folder, names.items[i]))});
    return files;
}

void output_files_write(Pool *pool, OutputFiles files, const char *folder) {
    for (int i = 0; i < files.count; i++)
        file_write(pool->cx, path_join(pool, folder, files.items[i].name), files.items[i].contents);
}

void output_folder_write(Context *cx, const char *folder, OutputFiles files) {
    Pool *pool = pool_new(cx);
    Names earlier = listed_files(pool, folder), stale = {0};
    Map ours = {pool}, wanted = {pool};
    for (int i = 0; i < earlier.count; i++) map_put(&ours, earlier.items[i], &ours);
    StagedFile *staged = NEW_ARRAY(pool, StagedFile, files.count);
    for (int i = 0; i < files.count; i++) {
        const OutputFile *file = &files.items[i];
        const char *path = path_join(pool, folder, file->name);
        if (path_exists(path) && (!map_get(&ours, file->name) || path_is_folder(path)))
            fail(cx,
                 "%s exists, and wick did not write it; move it away, or choose another -o folder",
                 path);
        staged[i] = (StagedFile){file->name, file->contents};
        map_put(&wanted, file->name, &wanted);
    }
    for (int i = 0; i < earlier.count; i++)
        if (!map_get(&wanted, earlier.items[i])) VEC_PUSH(pool, &stale, earlier.items[i]);
    folder_update(cx, folder, staged, files.count, stale);
    pool_free(pool);
}
