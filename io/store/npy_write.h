/* Arrays as NumPy's .npy files, with the bytes that numpy.save would write. */
#ifndef RONDO_NPY_WRITE_H
#define RONDO_NPY_WRITE_H

#include <rondo/error.h>

#include <stddef.h>
#include <stdint.h>

RONDO_NODISCARD rondo_status npy_write_matrix(const char *path, const double *values, size_t rows,
                                              size_t columns, rondo_error *err);

RONDO_NODISCARD rondo_status npy_write_int32(const char *path, const int32_t *values, size_t count,
                                             rondo_error *err);

#endif
