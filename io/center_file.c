#include "center_file.h"

#include "arena.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define SYNC_MARKER "rondo.centers.v1"

/* Each class name follows its length; then come two "not compressed" flags and no metadata. */
static const char HEADER[] = "SEQ\6"
                             "\40org.apache.hadoop.io.IntWritable"
                             "\53org.apache.hadoop.io.ArrayPrimitiveWritable"
                             "\0\0\0\0\0\0" SYNC_MARKER;
static const char SYNC_ESCAPE[] = "\377\377\377\377" SYNC_MARKER;
static const char ELEMENT_TYPE[] = "\0\6double";

enum {
    HEADER_SIZE = sizeof HEADER - 1,
    ESCAPE_SIZE = sizeof SYNC_ESCAPE - 1,
    TYPE_SIZE = sizeof ELEMENT_TYPE - 1,
    LENGTHS_SIZE = 8, /* of the record and of its key */
    KEY_SIZE = 4,
    VALUES_OFFSET = LENGTHS_SIZE + KEY_SIZE + TYPE_SIZE + 4,
    SYNC_INTERVAL = 102400, /* Hadoop's own spacing */
};

static size_t record_size(size_t dim) {
    return VALUES_OFFSET + dim * sizeof(double);
}

static size_t records_per_sync(size_t dim) {
    return size_ceil_div(SYNC_INTERVAL, record_size(dim));
}

static size_t record_offset(size_t dim, size_t center) {
    return HEADER_SIZE + center * record_size(dim) + center / records_per_sync(dim) * ESCAPE_SIZE;
}

static char *put_int32(char *at, size_t value) {
    const uint32_t bits = htobe32((uint32_t)value);
    return mempcpy(at, &bits, sizeof bits);
}

/* Big-endian to native and back are the same swap. */
static void copy_swapped(char *to, const char *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, from + i * sizeof bits, sizeof bits);
        bits = htobe64(bits);
        memcpy(to + i * sizeof bits, &bits, sizeof bits);
    }
}

size_t center_file_size(size_t k, size_t dim) {
    return k ? record_offset(dim, k - 1) + record_size(dim) : HEADER_SIZE;
}

void center_file_format(void *file, size_t k, size_t dim) {
    char *at = mempcpy(file, HEADER, HEADER_SIZE);
    for (size_t center = 0; center < k; center++) {
        if (center && center % records_per_sync(dim) == 0)
            at = mempcpy(at, SYNC_ESCAPE, ESCAPE_SIZE);
        at = put_int32(at, record_size(dim) - LENGTHS_SIZE);
        at = put_int32(at, KEY_SIZE);
        at = put_int32(at, center);
        at = mempcpy(at, ELEMENT_TYPE, TYPE_SIZE);
        at = put_int32(at, dim) + dim * sizeof(double);
    }
}

void center_file_put(void *file, size_t dim, size_t center, const double *values) {
    char *record = (char *)file + record_offset(dim, center);
    copy_swapped(record + VALUES_OFFSET, (const char *)values, dim);
}

void center_file_get(const void *file, size_t dim, size_t center, double *values) {
    const char *record = (const char *)file + record_offset(dim, center);
    copy_swapped((char *)values, record + VALUES_OFFSET, dim);
}
