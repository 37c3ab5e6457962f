/* From what the user typed to the files that it means. */
#ifndef RONDO_POINTS_PATHS_H
#define RONDO_POINTS_PATHS_H

#include "buffer.h"

/** Append the files behind a file, a folder, a glob or "-" to `files`, each ended by a zero byte.
 * Folders and globs come in natural order, without names that start with "_" or ".". */
RONDO_NODISCARD rondo_status paths_expand(const char *path, rondo_buffer *files, rondo_error *err);

#endif
