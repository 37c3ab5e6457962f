#include "store/hdf5_file.h"
#include "store_scratch.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>

TestSuite(hdf5, .init = enter_scratch, .fini = leave_scratch);

static const hdf5_format format = {"rondo test file", 3};

typedef struct sample {
    double matrix[3][2];
    int64_t step;
    char names[2][4], title[8];
} sample;

static const sample original = {{{1, 2}, {3, 4}, {0.1, -1e300}}, -7, {"x", "full"}, "rondo"};

static rondo_status transfer(const char *path, sample *values, bool write, rondo_error *err) {
    const hdf5_field fields[] = {
        {"matrix", HDF5_DOUBLE, values->matrix, 3, 2, 0},
        {"step", HDF5_INT64, &values->step, 0, 0, 0},
        {"names", HDF5_TEXT, values->names, 2, 0, 4},
        {"title", HDF5_TEXT, values->title, 0, 0, 8},
    };
    return (write ? hdf5_write : hdf5_read)(path, format, fields, 4, err);
}

static void write_original(const char *path) {
    sample values = original;
    rondo_error err;
    cr_assert_eq(transfer(path, &values, true, &err), RONDO_OK, "%s", err.message);
}

static void expect_original(const char *path) {
    sample values = {0};
    rondo_error err;
    cr_assert_eq(transfer(path, &values, false, &err), RONDO_OK, "%s", err.message);
    cr_expect_arr_eq(&values, &original, sizeof values);
}

Test(hdf5, fields_and_shapes_come_back) {
    write_original("a.h5");
    expect_original("a.h5");
    hdf5_field names = {.name = "names", .type = HDF5_TEXT};
    cr_assert_eq(hdf5_shape("a.h5", format, &names, NULL), RONDO_OK);
    cr_expect(names.rows == 2 && names.columns == 0 && names.text_size == 4);
}

Test(hdf5, a_matrix_of_many_chunks_comes_back) {
    enum { ROWS = 1001, COLUMNS = 701 };
    static double written[ROWS * COLUMNS], found[ROWS * COLUMNS];
    for (int i = 0; i < ROWS * COLUMNS; i++)
        written[i] = i;
    hdf5_field field = {"matrix", HDF5_DOUBLE, written, ROWS, COLUMNS, 0};
    cr_assert_eq(hdf5_write("a.h5", format, &field, 1, NULL), RONDO_OK);
    field.data = found;
    cr_assert_eq(hdf5_read("a.h5", format, &field, 1, NULL), RONDO_OK);
    cr_expect_arr_eq(found, written, sizeof found);
}

Test(hdf5, bytes_do_not_depend_on_the_time) {
    static char first[1 << 16], second[1 << 16];
    write_original("a.h5");
    sleep(1);
    write_original("b.h5");
    const size_t size = read_bytes("a.h5", first, sizeof first);
    cr_assert_eq(read_bytes("b.h5", second, sizeof second), size);
    cr_expect_arr_eq(first, second, size);
}

Test(hdf5, other_formats_fields_and_shapes_are_refused) {
    write_original("a.h5");
    double values[6];
    const hdf5_field wrong[] = {{"matrix", HDF5_DOUBLE, values, 2, 3, 0},
                                {"matrix", HDF5_INT64, values, 3, 2, 0},
                                {"absent", HDF5_DOUBLE, values, 0, 0, 0}};
    for (size_t i = 0; i < 3; i++)
        cr_expect_eq(hdf5_read("a.h5", format, &wrong[i], 1, NULL), RONDO_EDATA);
    cr_expect_eq(hdf5_read("a.h5", (hdf5_format){"rondo test", 3}, NULL, 0, NULL), RONDO_EDATA);
    cr_expect_eq(hdf5_read("a.h5", (hdf5_format){format.name, 4}, NULL, 0, NULL), RONDO_EDATA);
    cr_expect_eq(hdf5_read("absent.h5", format, NULL, 0, NULL), RONDO_EIO);
}

Test(hdf5, damaged_values_and_cut_files_are_refused) {
    static char bytes[1 << 16];
    write_original("a.h5");
    const size_t size = read_bytes("a.h5", bytes, sizeof bytes);
    sample values;
    cr_assert_eq(file_write("cut.h5", bytes, size / 2, NULL), RONDO_OK);
    cr_expect_eq(transfer("cut.h5", &values, false, NULL), RONDO_EDATA);
    char *matrix = memmem(bytes, size, original.matrix, sizeof original.matrix);
    cr_assert_not_null(matrix);
    matrix[9] ^= 1;
    cr_assert_eq(file_write("flipped.h5", bytes, size, NULL), RONDO_OK);
    cr_expect_eq(transfer("flipped.h5", &values, false, NULL), RONDO_EDATA);
}

Test(hdf5, a_failed_write_keeps_the_earlier_file) {
    write_original("a.h5");
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, limit.rlim_max});
    const rondo_status status = transfer("a.h5", &(sample){0}, true, NULL);
    setrlimit(RLIMIT_FSIZE, &limit);
    cr_expect_eq(status, RONDO_EIO);
    cr_expect_not(path_exists("a.h5" FILE_DRAFT_SUFFIX));
    expect_original("a.h5");
}
