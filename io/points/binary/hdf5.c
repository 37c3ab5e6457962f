/* One dataset of an HDF5 file. A contiguous one is read where it lies; the library unpacks others,
 * a slab of rows at a time, and checks any checksums. */
#include "array.h"
#include "catalog.h"
#include "points/formats.h"
#include "store/hdf5_types.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MAGIC "\x89HDF\r\n\x1a\n"

enum { SLAB_BYTES = 4 << 20, FILTER_NAME_SIZE = 64, MOST_CODES = 8 };

typedef struct dataset {
    const char *label;
    hid_t id, type, space, settings;
    int rank;
    hsize_t shape[H5S_MAX_RANK];
    array_layout array;
    size_t slab_rows, rows_done;
} dataset;

/* One soft link may be followed, but no second link, which could lead into another file. */
static dataset dataset_open(hid_t file, const char *name, const char *label) {
    const hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    const hid_t id = H5Pset_nlinks(access, 1) < 0 ? H5I_INVALID_HID : H5Dopen2(file, name, access);
    hdf5_release(access);
    dataset self = {label, id, H5Dget_type(id), H5Dget_space(id), H5Dget_create_plist(id)};
    self.shape[1] = 1;
    self.rank = H5Sget_simple_extent_dims(self.space, self.shape, NULL);
    self.array = (array_layout){.rows = self.shape[0], .dim = self.shape[1]};
    return self;
}

static void dataset_close(const dataset *self) {
    hdf5_release(self->settings);
    hdf5_release(self->space);
    hdf5_release(self->type);
    hdf5_release(self->id);
}

/* HDF5 describes a number by its bit fields. h5py saves bool as an enum of one byte. */
static bool find_number_type(hid_t type, number_type *found) {
    const H5T_class_t class = H5Tget_class(type);
    const size_t size = H5Tget_size(type);
    char code[32] = "";
    if (class == H5T_ENUM && H5Tget_nmembers(type) == 2)
        snprintf(code, sizeof code, "b%zu", size);
    else if (class == H5T_INTEGER && H5Tget_precision(type) == 8 * size)
        snprintf(code, sizeof code, "%c%zu", H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i', size);
    else if (class == H5T_FLOAT) {
        const size_t bias = H5Tget_ebias(type);
        if ((size == 2 && bias == 15) || (size == 4 && bias == 127) ||
            (size == 8 && bias == 1023) || H5Tequal(type, H5T_NATIVE_LDOUBLE) > 0)
            snprintf(code, sizeof code, "f%zu", size);
    }
    const bool known = number_type_parse(code, strlen(code), found);
    found->big_endian = H5Tget_order(type) == H5T_ORDER_BE;
    return known;
}

typedef struct listing {
    catalog arrays;
    rondo_status status;
    rondo_error *err;
} listing;

/* A link to another file is not followed. */
static herr_t list_link(hid_t root, const char *name, const H5L_info_t *link, void *context) {
    listing *list = context;
    if (link->type != H5L_TYPE_HARD && link->type != H5L_TYPE_SOFT)
        return 0;
    dataset self = dataset_open(root, name, name);
    const bool is_table = self.array.dim > 1 && find_number_type(self.type, &self.array.type);
    if (self.id >= 0)
        list->status = catalog_add(&list->arrays, name, strlen(name), is_table, list->err);
    dataset_close(&self);
    return list->status == RONDO_OK ? 0 : -1;
}

static rondo_status check_filters(const dataset *self, rondo_error *err) {
    for (int i = 0; i < H5Pget_nfilters(self->settings); i++) {
        char name[FILTER_NAME_SIZE] = "";
        const H5Z_filter_t filter =
            H5Pget_filter2(self->settings, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return rondo_fail(err, RONDO_EDATA,
                              "%s needs the HDF5 filter %d (%s); put its plugin on "
                              "HDF5_PLUGIN_PATH, or save the array with gzip",
                              self->label, filter, name);
    }
    return RONDO_OK;
}

static size_t row_size(const dataset *self) {
    return self->array.dim * number_size(self->array.type);
}

/* The library would make up the rows that were never written. A slab is whole chunks, so that
 * each is unpacked once. */
static rondo_status plan_slabs(dataset *self, rondo_error *err) {
    const H5D_layout_t layout = H5Pget_layout(self->settings);
    if (layout == H5D_VIRTUAL || H5Pget_external_count(self->settings) > 0)
        return rondo_fail(err, RONDO_EDATA, "%s lies in other files; give those instead",
                          self->label);
    hsize_t chunk[2] = {1, 1}, held = 0;
    bool whole = H5Dget_storage_size(self->id) / row_size(self) >= self->array.rows;
    if (layout == H5D_CHUNKED)
        whole = H5Pget_chunk(self->settings, 2, chunk) > 0 && chunk[0] && chunk[1] &&
                H5Dget_num_chunks(self->id, self->space, &held) >= 0 &&
                held / size_ceil_div(self->array.dim, chunk[1]) > (self->array.rows - 1) / chunk[0];
    if (!whole)
        return rondo_fail(err, RONDO_EDATA,
                          "%s is incomplete: it promises %zu rows, but not all were written",
                          self->label, self->array.rows);
    self->slab_rows = size_round_up(size_ceil_div(SLAB_BYTES, row_size(self)), chunk[0]);
    return check_filters(self, err);
}

static rondo_status read_slab(void *context, rondo_buffer *out, rondo_error *err) {
    dataset *self = context;
    const size_t rows = size_min(self->slab_rows, self->array.rows - self->rows_done);
    if (rows == 0)
        return RONDO_OK;
    RONDO_TRY(buffer_reserve(out, rows, row_size(self), err));
    const hsize_t start[] = {self->rows_done, 0}, count[] = {rows, self->array.dim};
    const hid_t slab = H5Screate_simple(self->rank, count, NULL);
    const bool intact =
        H5Sselect_hyperslab(self->space, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
        H5Dread(self->id, self->type, slab, self->space, H5P_DEFAULT, out->data + out->size) >= 0;
    hdf5_release(slab);
    if (!intact)
        return rondo_fail(err, RONDO_EDATA,
                          "%s is damaged: a wrong checksum or a bad chunk in rows %zu to %zu",
                          self->label, self->rows_done + 1, self->rows_done + rows);
    out->size += rows * row_size(self);
    self->rows_done += rows;
    return RONDO_OK;
}

/* ---- NetCDF's files are HDF5. By its conventions, attributes change what numbers mean. ---- */

/* Reads up to MOST_CODES numbers as `type`. Returns how many: 0 without the attribute, and -1 if it
 * holds anything else. */
static hssize_t read_attribute(const dataset *self, const char *name, hid_t type, void *values) {
    const hid_t mark = H5Aopen(self->id, name, H5P_DEFAULT), space = H5Aget_space(mark);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    const bool is_read = count > 0 && count <= MOST_CODES && H5Aread(mark, type, values) >= 0;
    hdf5_release(space);
    hdf5_release(mark);
    return is_read ? count : -(mark >= 0);
}

static rondo_status refuse_codes(const dataset *self, const char *name, rondo_error *err) {
    return rondo_fail(err, RONDO_EDATA,
                      "%s has a '%s', and not all its numbers are its values; decode it, as "
                      "xarray does, and save it with NaN for what is missing",
                      self->label, name);
}

static rondo_status check_scaling(const dataset *self, const char *name, double neutral,
                                  rondo_error *err) {
    double values[MOST_CODES] = {neutral};
    const bool is_read = read_attribute(self, name, H5T_NATIVE_DOUBLE, values) >= 0;
    return is_read && *values == neutral ? RONDO_OK : refuse_codes(self, name, err);
}

static bool holds_code(rondo_buffer numbers, const char *codes, size_t count, size_t size) {
    for (const char *code = codes; code < codes + count * size; code += size)
        for (size_t at = 0; at < numbers.size; at += size)
            if (numbers.data[at] == *code && !memcmp(numbers.data + at, code, size))
                return true;
    return false;
}

/* Most variables name a code for missing values and never use it. NaN is found as a bad row. */
static rondo_status check_missing(dataset self, const char *name, rondo_error *err) {
    double values[MOST_CODES];
    char codes[MOST_CODES * sizeof(long double)];
    const hssize_t count = read_attribute(&self, name, H5T_NATIVE_DOUBLE, values);
    if (count == 0 || (count == 1 && isnan(*values)))
        return RONDO_OK;
    if (read_attribute(&self, name, self.type, codes) < 0)
        return refuse_codes(&self, name, err);
    rondo_buffer slab = {0};
    rondo_status status = RONDO_OK;
    for (; status == RONDO_OK && self.rows_done < self.array.rows; slab.size = 0) {
        status = read_slab(&self, &slab, err);
        if (holds_code(slab, codes, (size_t)count, number_size(self.array.type)))
            status = refuse_codes(&self, name, err);
    }
    rondo_buffer_free(&slab);
    return status;
}

static rondo_status check_attributes(const dataset *self, rondo_error *err) {
    RONDO_TRY(check_scaling(self, "scale_factor", 1, err));
    RONDO_TRY(check_scaling(self, "add_offset", 0, err));
    RONDO_TRY(check_missing(*self, "_FillValue", err));
    return check_missing(*self, "missing_value", err);
}

/* ---- The file ---- */

static rondo_status read_dataset(reading *run, input *file, dataset *self, rondo_error *err) {
    if (!find_number_type(self->type, &self->array.type))
        return rondo_fail(err, RONDO_EDATA,
                          "%s does not hold plain numbers; save it as float32 or float64",
                          self->label);
    RONDO_TRY(array_check_axes(self->label, (size_t)self->rank, err));
    RONDO_TRY(array_check_width(self->label, self->array.dim, err));
    if (self->array.rows == 0)
        return RONDO_OK;
    RONDO_TRY(plan_slabs(self, err));
    RONDO_TRY(check_attributes(self, err));
    const haddr_t offset = H5Dget_offset(self->id);
    if (offset <= file->size) {
        input_drop(file, offset);
        file->size = size_min(file->size, self->array.rows * row_size(self));
        file->name = self->label;
        return array_read(run, file, &self->array, err);
    }
    input rows;
    rondo_status status = input_open_source(self->label, read_slab, self, &rows, err);
    if (status == RONDO_OK)
        status = array_read(run, &rows, &self->array, err);
    input_close(&rows);
    return status;
}

static rondo_status read_opened(reading *run, input *file, hid_t root, listing *list,
                                rondo_error *err) {
    const bool listed = H5Lvisit(root, H5_INDEX_NAME, H5_ITER_INC, list_link, list) >= 0;
    RONDO_TRY(list->status);
    if (!listed)
        return rondo_fail(err, RONDO_EDATA,
                          "%s is a damaged or truncated HDF5 file, or is still being written",
                          file->name);
    catalog_entry chosen;
    RONDO_TRY(catalog_choose(run, file->name, &list->arrays, &chosen, err));
    dataset self = dataset_open(root, chosen.name, chosen.label);
    const rondo_status status = read_dataset(run, file, &self, err);
    dataset_close(&self);
    return status;
}

/* The library would copy an image twice. With these, every copy is the image itself. */
static void *lend_image(size_t size, H5FD_file_image_op_t step, void *image) {
    (void)size, (void)step;
    return image;
}

static void *skip_copy(void *to, const void *from, size_t size, H5FD_file_image_op_t step,
                       void *image) {
    (void)from, (void)size, (void)step, (void)image;
    return to;
}

static herr_t keep_image(void *copy, H5FD_file_image_op_t step, void *image) {
    (void)copy, (void)step, (void)image;
    return 0;
}

static void *share_pointer(void *image) {
    return image;
}

static herr_t keep_pointer(void *image) {
    (void)image;
    return 0;
}

/* What was piped or unpacked has no file to open. An image's name must not be that of a file. */
static hid_t open_root(const input *file) {
    if (file->mapping && !file->is_copy)
        return H5Fopen(file->name, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t root = H5I_INVALID_HID;
    H5FD_file_image_callbacks_t lending = {
        lend_image, skip_copy, NULL, keep_image, share_pointer, keep_pointer, (void *)file->data};
    if (H5Pset_fapl_core(access, SLAB_BYTES, false) >= 0 &&
        H5Pset_file_image_callbacks(access, &lending) >= 0 &&
        H5Pset_file_image(access, (void *)file->data, file->size) >= 0)
        root = H5Fopen("/dev/null/image", H5F_ACC_RDONLY, access);
    hdf5_release(access);
    return root;
}

static rondo_status hdf5_points_read(reading *run, input *file, rondo_error *err) {
    RONDO_TRY(input_require(file, SIZE_MAX, err));
    listing list = {.err = err};
    rondo_status status = RONDO_OK;
    H5E_BEGIN_TRY {
        const hid_t root = open_root(file);
        status = read_opened(run, file, root, &list, err);
        hdf5_release(root);
    }
    H5E_END_TRY;
    rondo_buffer_free(&list.arrays.names);
    return status;
}

/* The magic number may follow a user block of 512 bytes, or of twice that, and so on. MATLAB's
 * files are such, but hold their arrays transposed. */
static bool has_user_block(const char *head, size_t size) {
    for (size_t at = 512; at + strlen(MAGIC) <= size; at *= 2)
        if (!memcmp(head + at, MAGIC, strlen(MAGIC)))
            return strncmp(head, "MATLAB", strlen("MATLAB")) != 0;
    return false;
}

const point_format hdf5_points_format = {"HDF5", hdf5_points_read, .magic = MAGIC,
                                         .shows = has_user_block};
