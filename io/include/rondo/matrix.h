/* Rows of numbers in memory. */
#ifndef RONDO_MATRIX_H
#define RONDO_MATRIX_H

#include <rondo/error.h>

#include <stddef.h>

#define RONDO_MAX_COLUMNS ((size_t)1 << 20)

typedef enum rondo_type { RONDO_FLOAT32, RONDO_FLOAT64, RONDO_FLOAT16, RONDO_UINT8 } rondo_type;

/** Borrowed, row-major, without gaps, in this machine's byte order, aligned for its type. */
typedef struct rondo_matrix {
    const void *data;
    size_t rows, dim;
    rondo_type type;
} rondo_matrix;

RONDO_API size_t rondo_type_size(rondo_type type);

/** Widen one row to `dim` doubles. This is exact. */
RONDO_API void rondo_matrix_row(const rondo_matrix *matrix, size_t row, double *values);

#endif
