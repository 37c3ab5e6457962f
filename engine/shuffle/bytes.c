#include <rondo/keyed.h>

#include "packed.h"
#include "pager.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CAPACITY = 256, LONG_DIGITS = 20 };

bool rondo_parse_integer(rondo_bytes text, int64_t *value) {
    const bool negative = text.size && *text.data == '-';
    size_t i = negative || (text.size && *text.data == '+');
    bool valid = i < text.size;
    for (*value = 0; valid && i < text.size; i++) {
        const int digit = text.data[i] - '0';
        valid = digit >= 0 && digit <= 9 && !__builtin_mul_overflow(*value, 10, value) &&
                !__builtin_add_overflow(*value, negative ? -digit : digit, value);
    }
    return valid;
}

bool rondo_buffer_grow(rondo_buffer *text, size_t size) {
    if (size < text->capacity - text->size)
        return true;
    const size_t capacity = size_max(text->size + size + FIRST_CAPACITY, 2 * text->capacity);
    char *data = size < SIZE_MAX / 4 ? realloc(text->data, capacity) : NULL;
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void rondo_buffer_free(rondo_buffer *text) {
    if (text->paged)
        pager_array_free(text->paged);
    else
        free(text->data);
    *text = (rondo_buffer){.pager = text->pager};
}

void rondo_append_integer(rondo_buffer *text, int64_t value) {
    char digits[LONG_DIGITS], *const end = digits + sizeof digits, *first = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--first = '-';
    rondo_append(text, (rondo_bytes){first, (size_t)(end - first)});
}

void packed_append(rondo_buffer *records, rondo_bytes key, rondo_bytes value) {
    if (!rondo_buffer_grow(records, PACKED_HEAD + key.size + value.size))
        return;
    char *place = packed_put_key(records->data + records->size, key, value.size);
    bytes_copy(place, value);
    records->size = (size_t)(place - records->data) + value.size;
}

bool rondo_next_record(rondo_bytes *packed, rondo_record *record) {
    if (!packed->size)
        return false;
    const char *end = packed_get(packed->data, record);
    *packed = (rondo_bytes){end, packed->size - (size_t)(end - packed->data)};
    return true;
}

void rondo_add_longs(void *context, void *into, const void *from, size_t size) {
    (void)context;
    for (size_t at = 0; at + sizeof(int64_t) <= size; at += sizeof(int64_t)) {
        char *sum = (char *)into + at;
        const uint64_t term = (uint64_t)rondo_long_get((const char *)from + at);
        rondo_long_put(sum, (int64_t)((uint64_t)rondo_long_get(sum) + term));
    }
}

uint64_t rondo_hash(rondo_bytes bytes) {
    return XXH3_64bits(bytes.data, bytes.size);
}

int32_t rondo_text_hash(rondo_bytes text) {
    uint32_t hash = 1;
    for (size_t i = 0; i < text.size; i++)
        hash = 31 * hash + (uint32_t)(signed char)text.data[i];
    return (int32_t)hash;
}

static uint64_t rank_long(const rondo_datatype *type, rondo_bytes key) {
    (void)type;
    return (uint64_t)rondo_long_get(key.data) ^ UINT64_C(1) << 63;
}

static int compare_longs(const rondo_datatype *type, rondo_bytes a, rondo_bytes b) {
    return (rank_long(type, a) > rank_long(type, b)) - (rank_long(type, a) < rank_long(type, b));
}

static int32_t hash_long(const rondo_datatype *type, rondo_bytes key) {
    (void)type;
    return (int32_t)(uint32_t)rondo_long_get(key.data);
}

static void print_long(const rondo_datatype *type, rondo_bytes value, rondo_buffer *text) {
    (void)type;
    rondo_append_integer(text, rondo_long_get(value.data));
}

static int32_t hash_null(const rondo_datatype *type, rondo_bytes key) {
    (void)type, (void)key;
    return 0;
}

const rondo_datatype rondo_text_type = {.name = "org.apache.hadoop.io.Text"};
const rondo_datatype rondo_null_type = {.name = "org.apache.hadoop.io.NullWritable",
                                        .hash = hash_null};
const rondo_datatype rondo_long_type = {.name = "org.apache.hadoop.io.LongWritable",
                                        .size = sizeof(int64_t),
                                        .compare = compare_longs,
                                        .rank = rank_long,
                                        .hash = hash_long,
                                        .print = print_long};
