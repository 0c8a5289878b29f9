// Writes an output folder. Its model.json lists the files, so that a later compile knows which are
// wick's to replace.
#pragma once

#include "emit/c.h"
#include "formats/json.h"

void add_metadata_file(Pool *pool, OutputFiles *files, json_t *metadata); // as the last file
void output_folder_write(Context *cx, const char *folder, OutputFiles files);
void output_files_write(Pool *pool, OutputFiles files, const char *folder); // into a temporary one
OutputFiles output_folder_read(Pool *pool, const char *folder);

json_t *folder_metadata(Pool *pool, const char *folder); // fails unless wick wrote the folder
