#include <rondo/matrix.h>

#include "float16.h"

size_t rondo_type_size(rondo_type type) {
    static const size_t sizes[] = {
        [RONDO_FLOAT32] = 4, [RONDO_FLOAT64] = 8, [RONDO_FLOAT16] = 2, [RONDO_UINT8] = 1};
    return sizes[type];
}

static double value_at(const rondo_matrix *matrix, size_t index) {
    switch (matrix->type) {
    case RONDO_FLOAT32:
        return ((const float *)matrix->data)[index];
    case RONDO_FLOAT16:
        return float16_widen(((const uint16_t *)matrix->data)[index]);
    case RONDO_UINT8:
        return ((const uint8_t *)matrix->data)[index];
    default:
        return ((const double *)matrix->data)[index];
    }
}

void rondo_matrix_row(const rondo_matrix *matrix, size_t row, double *values) {
    for (size_t j = 0; j < matrix->dim; j++)
        values[j] = value_at(matrix, row * matrix->dim + j);
}
