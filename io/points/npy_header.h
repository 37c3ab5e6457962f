/* The header of a NumPy .npy file, versions 1 to 3. */
#ifndef RONDO_POINTS_NPY_HEADER_H
#define RONDO_POINTS_NPY_HEADER_H

#include "input.h"

typedef struct npy_array {
    size_t rows, dim;
    char kind; /**< NumPy's letter: f, i, u or b. */
    size_t item_size;
    bool swapped; /**< Not in this machine's byte order. */
    bool by_column;
} npy_array;

/** Parse the header, and drop it from the file's window. */
RONDO_NODISCARD rondo_status npy_header_read(input *file, npy_array *array, rondo_error *err);

/** Once the window reaches the file's end, check that the file holds exactly its array.
 * @param rows_dropped Rows that lie before the window. */
RONDO_NODISCARD rondo_status npy_check_size(const input *file, const npy_array *array,
                                            size_t rows_dropped, rondo_error *err);

#endif
