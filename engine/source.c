#include <rondo/engine.h>

#include "arena.h"

static rondo_status read_resident(const rondo_source *source, size_t split, rondo_block *block,
                                  rondo_error *err) {
    (void)err;
    const size_t first = split * source->split_records;
    *block = (rondo_block){
        .split = split,
        .first = first,
        .count = size_min(source->split_records, source->records - first),
        .data = source->data ? (const char *)source->data + first * source->record_size : NULL,
    };
    return RONDO_OK;
}

rondo_source rondo_source_resident(const void *data, size_t records, size_t record_size,
                                   size_t split_records) {
    split_records = size_max(split_records, 1);
    return (rondo_source){
        .splits = size_ceil_div(records, split_records),
        .read = read_resident,
        .data = data,
        .records = records,
        .record_size = record_size,
        .split_records = split_records,
    };
}
