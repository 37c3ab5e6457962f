/* The header of a NumPy .npy file, versions 1 to 3. */
#ifndef RONDO_POINTS_NPY_HEADER_H
#define RONDO_POINTS_NPY_HEADER_H

#include "input.h"

typedef struct npy_array {
    const char *data;
    size_t rows, dim;
    char kind; /**< NumPy's letter: f, i, u or b. */
    size_t item_size;
    bool swapped; /**< Not in this machine's byte order. */
    bool by_column;
} npy_array;

/** On success the file holds exactly the array that its header describes. */
RONDO_NODISCARD rondo_status npy_header_parse(const input *file, npy_array *array,
                                              rondo_error *err);

#endif
