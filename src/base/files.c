#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES (INT64_C(1) << 31)

static void close_file(void *file) {
    fclose(file);
}

Bytes file_read(Pool *pool, const char *path) {
    Context *cx = pool->cx;
    struct stat status;
    if (stat(path, &status)) fail(cx, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode)) fail(cx, "cannot read %s: it is not a file", path);
    if (status.st_size >= MAX_FILE_BYTES) fail(cx, "%s is over the limit of 2 GB for a file", path);
    size_t size = (size_t)status.st_size;
    uint8_t *data = pool_alloc(pool, size + 1, 1);
    Pool *scratch = pool_new(cx);
    FILE *file = fopen(path, "rb");
    if (!file) fail(cx, "cannot read %s: %s", path, strerror(errno));
    pool_defer(scratch, close_file, file);
    if (fread(data, 1, size, file) != size) fail(cx, "cannot read all of %s", path);
    pool_free(scratch);
    return (Bytes){data, size};
}

void file_write(Context *cx, const char *path, Bytes contents) {
    FILE *file = fopen(path, "wb");
    bool whole = file && (!contents.size || fwrite(contents.data, contents.size, 1, file) == 1);
    if (!file || fclose(file) || !whole) fail(cx, "cannot write %s: %s", path, strerror(errno));
}

void file_write_text(Context *cx, const char *path, const char *text) {
    file_write(cx, path, (Bytes){(const uint8_t *)text, strlen(text)});
}

bool path_exists(const char *path) {
    struct stat status;
    return !lstat(path, &status); // a dangling link is somebody's file too
}

bool path_is_folder(const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

const char *path_join(Pool *pool, const char *folder, const char *name) {
    bool has_slash = *folder && folder[strlen(folder) - 1] == '/';
    return pool_format(pool, has_slash ? "%s%s" : "%s/%s", folder, name);
}

const char *path_absolute(Pool *pool, const char *path) {
    char *absolute = realpath(path, NULL);
    if (!absolute) fail(pool->cx, "cannot find %s: %s", path, strerror(errno));
    pool_defer(pool, free, absolute);
    return absolute;
}

const char *path_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_folder(Pool *pool, const char *path) {
    int length = (int)(path_file_name(path) - path);
    return length ? pool_format(pool, "%.*s", length, path) : ".";
}

bool path_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path_file_name(path), '.');
    return dot && !strcasecmp(dot, extension);
}

void folder_create(Pool *pool, const char *path) {
    char *partial = pool_format(pool, "%s/", path);
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!path_is_folder(partial) && mkdir(partial, 0777))
            fail(pool->cx, "cannot create the folder %s: %s", partial, strerror(errno));
        *slash = '/';
    }
}

static void close_folder(void *folder) {
    closedir(folder);
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

Names folder_list(Pool *pool, const char *path) {
    Pool *scratch = pool_new(pool->cx);
    DIR *folder = opendir(path);
    if (!folder) fail(pool->cx, "cannot list %s: %s", path, strerror(errno));
    pool_defer(scratch, close_folder, folder);
    Names names = {0};
    for (struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            VEC_PUSH(pool, &names, pool_string(pool, entry->d_name));
    pool_free(scratch);
    if (names.count) qsort(names.items, (size_t)names.count, sizeof *names.items, by_name);
    return names;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_tree(void *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *folder_temporary_in(Pool *pool, const char *parent) {
    char *path = pool_format(pool, "%s/.wick-XXXXXX", parent);
    if (!mkdtemp(path)) fail(pool->cx, "cannot write in %s: %s", parent, strerror(errno));
    pool_defer(pool, remove_tree, path);
    return path;
}

const char *folder_temporary(Pool *pool) {
    const char *root = getenv("TMPDIR");
    return folder_temporary_in(pool, root && *root ? root : "/tmp");
}
