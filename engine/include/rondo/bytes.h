/* Keys and values: runs of bytes, and the types that give them an order, a hash and a text. */
#ifndef RONDO_BYTES_H
#define RONDO_BYTES_H

#include <rondo/error.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/** Borrowed bytes, neither aligned nor terminated. */
typedef struct rondo_bytes {
    const char *data;
    size_t size;
} rondo_bytes;

#define RONDO_NOTHING ((rondo_bytes){"", 0})

static inline rondo_bytes rondo_string(const char *text) {
    return (rondo_bytes){text, strlen(text)};
}

static inline bool rondo_bytes_equal(rondo_bytes a, rondo_bytes b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

/** By unsigned bytes, and a prefix first. */
static inline int rondo_bytes_compare(rondo_bytes a, rondo_bytes b) {
    const int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/** Take the text up to the next separator off `rest`. False once the last field was taken. */
static inline bool rondo_next_field(rondo_bytes *rest, char separator, rondo_bytes *field) {
    if (!rest->data)
        return false;
    const char *stop = (const char *)memchr(rest->data, separator, rest->size);
    *field = (rondo_bytes){rest->data, stop ? (size_t)(stop - rest->data) : rest->size};
    *rest = stop ? (rondo_bytes){stop + 1, rest->size - field->size - 1} : (rondo_bytes){NULL, 0};
    return true;
}

/** For a job's own hash tables. */
RONDO_API uint64_t rondo_hash(rondo_bytes bytes);

/** False unless all of the text is one decimal integer that fits. */
RONDO_API bool rondo_parse_integer(rondo_bytes text, int64_t *value);

/* ---- Longs: eight bytes, big-endian, as Hadoop's LongWritable ---- */

static inline int64_t rondo_long_get(const void *bytes) {
    uint64_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return (int64_t)(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? bits : __builtin_bswap64(bits));
}

static inline rondo_bytes rondo_long_put(void *bytes, int64_t value) {
    const int64_t swapped = rondo_long_get(&value);
    return (rondo_bytes){(const char *)memcpy(bytes, &swapped, sizeof swapped), sizeof swapped};
}

/** The bytes of a long. They last until the end of the enclosing block. */
#define RONDO_LONG(value) rondo_long_put(&(int64_t){0}, value)

/* ---- Bytes that grow ---- */

/** Starts zeroed. Append everything, then check `failed` once. */
typedef struct rondo_buffer {
    char *data;
    size_t size, capacity;
    bool failed;         /**< Memory ran out, and something was not appended. */
    struct pager *pager; /**< This and the next are the library's, for what may pass the memory. */
    struct region *paged;
} rondo_buffer;

/** Make room for `size` more bytes; false if there is no memory. The data may move. */
RONDO_API bool rondo_buffer_grow(rondo_buffer *text, size_t size);
RONDO_API void rondo_buffer_free(rondo_buffer *text);

static inline void rondo_append(rondo_buffer *text, rondo_bytes bytes) {
    if (bytes.size < text->capacity - text->size || rondo_buffer_grow(text, bytes.size)) {
        memcpy(text->data + text->size, bytes.data, bytes.size);
        text->size += bytes.size;
    }
}

static inline void rondo_append_byte(rondo_buffer *text, char byte) {
    rondo_append(text, (rondo_bytes){&byte, 1});
}

/** In decimal. */
RONDO_API void rondo_append_integer(rondo_buffer *text, int64_t value);

static inline rondo_bytes rondo_buffer_bytes(const rondo_buffer *text) {
    return (rondo_bytes){text->data ? text->data : "", text->size};
}

/* ---- Types ---- */

/** What the engine must know of a kind of key or value. To give the callbacks more to work with,
 * make this the first member of a larger struct. They run on many threads at once. */
typedef struct rondo_datatype rondo_datatype;
struct rondo_datatype {
    const char *name; /**< Its class in Hadoop. */
    size_t size;      /**< Of every value, which the engine then checks; 0 if it varies. */
    /** Negative, zero or positive. NULL is the order of rondo_bytes_compare, and the fastest. */
    int (*compare)(const rondo_datatype *type, rondo_bytes a, rondo_bytes b);
    /** Optional, to spare most calls of `compare`: a smaller rank must mean a smaller key. */
    uint64_t (*rank)(const rondo_datatype *type, rondo_bytes key);
    /** Hadoop's hashCode, for the default partitioner. NULL hashes as Text does. */
    int32_t (*hash)(const rondo_datatype *type, rondo_bytes key);
    /** Append the text form. NULL appends the bytes as they are. */
    void (*print)(const rondo_datatype *type, rondo_bytes value, rondo_buffer *text);
};

/** Bare bytes, without the length that Hadoop's Text has in a file. */
RONDO_API extern const rondo_datatype rondo_text_type;
RONDO_API extern const rondo_datatype rondo_long_type;
/** No bytes. Text output prints neither it nor the tab beside it. */
RONDO_API extern const rondo_datatype rondo_null_type;

/** Text.hashCode. */
RONDO_API int32_t rondo_text_hash(rondo_bytes text);

static inline void rondo_append_value(rondo_buffer *text, const rondo_datatype *type,
                                      rondo_bytes value) {
    if (type->print)
        type->print(type, value, text);
    else
        rondo_append(text, value);
}

/* ---- Records ---- */

typedef struct rondo_record {
    rondo_bytes key, value;
} rondo_record;

/** Take the next record off a run that the engine packed. False at its end. */
RONDO_API bool rondo_next_record(rondo_bytes *packed, rondo_record *record);

#endif
