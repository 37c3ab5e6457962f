#include "npy_write.h"

#include "files.h"

/* Any shape of two numbers fits, and the values stay aligned to 64 bytes. */
enum { PREFIX_SIZE = 10, DESCRIPTION_SIZE = 128 - PREFIX_SIZE, SHAPE_SIZE = 48 };

static rondo_status write_array(const char *path, const char *type, const char *shape,
                                const void *values, size_t size, rondo_error *err) {
    static const char prefix[PREFIX_SIZE] = {'\x93',          'N', 'U', 'M', 'P', 'Y', 1, 0,
                                             DESCRIPTION_SIZE};
    const char order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
    char description[DESCRIPTION_SIZE];
    int length =
        snprintf(description, sizeof description,
                 "{'descr': '%c%s', 'fortran_order': False, 'shape': (%s), }", order, type, shape);
    while (length < DESCRIPTION_SIZE - 1)
        description[length++] = ' ';
    description[DESCRIPTION_SIZE - 1] = '\n';

    output_file file;
    RONDO_TRY(output_open(&file, path, err));
    output_write(&file, prefix, sizeof prefix);
    output_write(&file, description, sizeof description);
    output_write(&file, values, size);
    return output_close(&file, err);
}

rondo_status npy_write_matrix(const char *path, const double *values, size_t rows, size_t columns,
                              rondo_error *err) {
    char shape[SHAPE_SIZE];
    snprintf(shape, sizeof shape, "%zu, %zu", rows, columns);
    return write_array(path, "f8", shape, values, rows * columns * sizeof *values, err);
}

rondo_status npy_write_int32(const char *path, const int32_t *values, size_t count,
                             rondo_error *err) {
    char shape[SHAPE_SIZE];
    snprintf(shape, sizeof shape, "%zu,", count);
    return write_array(path, "i4", shape, values, count * sizeof *values, err);
}
