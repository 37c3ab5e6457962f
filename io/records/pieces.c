#include "pieces.h"

#include "arena.h"
#include "points/paths.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    SMALL_SHARE = 8,        /* a file is small below this fraction of a split */
    FILES_PER_SPLIT = 4096, /* opening them is then as much work as reading a split */
    MOST_SPLITS = 100000    /* the names of part files have five digits */
};

typedef struct cutter {
    piece_list *list;
    const rondo_input_format *format;
    size_t split_size, splits;
    size_t room; /**< That the last split has for small files. */
} cutter;

static rondo_status add_piece(cutter *self, rondo_piece piece, bool starts_split,
                              rondo_error *err) {
    if ((self->splits += starts_split) > MOST_SPLITS)
        return rondo_fail(err, RONDO_EINVAL, "the input makes over %d splits; raise the split size",
                          MOST_SPLITS);
    piece.split = self->splits - 1;
    return buffer_append(&self->list->items, &piece, sizeof piece, err);
}

static rondo_status add_file(cutter *self, const char *path, size_t input, rondo_error *err) {
    struct stat facts = {0};
    if (strcmp(path, "-") != 0 && stat(path, &facts) != 0)
        return rondo_fail_errno(err, errno, "cannot open %s", path);
    if (!S_ISREG(facts.st_mode)) {
        self->list->has_stream = true;
        facts = (struct stat){0};
    }
    const size_t size = (size_t)facts.st_size, whole = self->split_size;
    const uint64_t seen[] = {self->list->stamp, rondo_hash(rondo_string(path)), size,
                             (uint64_t)facts.st_mtim.tv_sec, (uint64_t)facts.st_mtim.tv_nsec};
    self->list->stamp = rondo_hash((rondo_bytes){(const char *)seen, sizeof seen});
    rondo_piece piece = {path, input, .end = UINT64_MAX};
    if (S_ISREG(facts.st_mode) && size < whole / SMALL_SHARE) {
        const size_t weight = size_max(size, whole / FILES_PER_SPLIT + 1);
        const bool is_full = weight > self->room;
        self->room = (is_full ? whole : self->room) - weight;
        return add_piece(self, piece, is_full, err);
    }
    self->room = 0;
    const size_t largest = whole + whole / 10; /* Hadoop's rule for a file's last split */
    const bool cut =
        size > largest && self->format->splittable && self->format->splittable(self->format, path);
    for (; cut && size - piece.start > largest; piece.start += whole)
        RONDO_TRY(add_piece(self, (rondo_piece){path, input, 0, piece.start, piece.start + whole},
                            true, err));
    return add_piece(self, piece, true, err);
}

rondo_status pieces_list(piece_list *list, const char *const *inputs, size_t input_count,
                         const rondo_input_format *format, size_t split_size, rondo_error *err) {
    for (size_t i = 0; i < input_count; i++) { /* an empty name ends each input's files */
        RONDO_TRY(paths_expand(inputs[i], &list->paths, err));
        RONDO_TRY(buffer_append(&list->paths, "", 1, err));
    }
    cutter self = {list, format, split_size};
    const char *path = list->paths.data;
    for (size_t input = 0; input < input_count; path += strlen(path) + 1) {
        if (*path)
            RONDO_TRY(add_file(&self, path, input, err));
        else
            input++;
    }
    list->pieces = (const rondo_piece *)list->items.data;
    list->count = list->items.size / sizeof(rondo_piece);
    return RONDO_OK;
}

void pieces_free(piece_list *list) {
    rondo_buffer_free(&list->paths);
    rondo_buffer_free(&list->items);
}
