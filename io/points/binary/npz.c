/* NumPy's .npz: a zip archive of .npy files. libzip unpacks one, and checks its CRC at its end. */
#include "catalog.h"
#include "npy.h"
#include "points/formats.h"

#include <stdio.h>
#include <string.h>
#include <zip.h>

#define SUFFIX ".npy"

enum { STEP = 1 << 16, SUFFIX_SIZE = sizeof SUFFIX - 1, LONGEST_NAME = UINT16_MAX };

typedef struct member {
    zip_file_t *packed;
    input bytes;
} member;

static rondo_status unpack(void *context, rondo_buffer *out, rondo_error *err) {
    const member *self = context;
    RONDO_TRY(buffer_reserve(out, STEP, 1, err));
    const zip_int64_t got = zip_fread(self->packed, out->data + out->size, STEP);
    if (got < 0)
        return rondo_fail(err, RONDO_EDATA, "%s is damaged: %s", self->bytes.name,
                          zip_file_strerror(self->packed));
    out->size += (size_t)got;
    return RONDO_OK;
}

/* Call member_close even after a failure. */
static rondo_status member_open(zip_t *archive, const char *name, const char *label, member *self,
                                rondo_error *err) {
    *self = (member){zip_fopen(archive, name, 0)};
    if (!self->packed)
        return rondo_fail(err, RONDO_EDATA, "cannot unpack %s: %s", label, zip_strerror(archive));
    return input_open_source(label, unpack, self, &self->bytes, err);
}

static void member_close(member *self) {
    input_close(&self->bytes);
    if (self->packed)
        zip_fclose(self->packed);
}

static bool is_table(zip_t *archive, const char *name) {
    member self;
    array_layout array = {0};
    const bool readable = member_open(archive, name, name, &self, NULL) == RONDO_OK &&
                          npy_header_read(&self.bytes, &array, NULL) == RONDO_OK;
    member_close(&self);
    return readable && array.dim > 1;
}

static rondo_status list_arrays(zip_t *archive, const char *file, catalog *arrays,
                                rondo_error *err) {
    if (zip_name_locate(archive, "indptr" SUFFIX, 0) >= 0)
        return rondo_fail(err, RONDO_EDATA,
                          "%s is a SciPy sparse matrix; save it dense, or as svmlight", file);
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        const char *name = zip_get_name(archive, (zip_uint64_t)i, 0);
        const size_t length = name ? strlen(name) : 0;
        if (length > SUFFIX_SIZE && !strcmp(name + length - SUFFIX_SIZE, SUFFIX))
            RONDO_TRY(
                catalog_add(arrays, name, length - SUFFIX_SIZE, is_table(archive, name), err));
    }
    if (arrays->count == 0)
        return rondo_fail(err, RONDO_EDATA,
                          "%s is a zip archive without .npy arrays, such as an Excel workbook, "
                          "which cannot be read; unpack it, or save the points as CSV",
                          file);
    return RONDO_OK;
}

static rondo_status read_member(reading *run, input *bytes, rondo_error *err) {
    array_layout array;
    RONDO_TRY(npy_header_read(bytes, &array, err));
    return array_read(run, bytes, &array, err);
}

static rondo_status read_archive(reading *run, const char *file, zip_t *archive, catalog *arrays,
                                 rondo_error *err) {
    catalog_entry chosen;
    RONDO_TRY(list_arrays(archive, file, arrays, err));
    RONDO_TRY(catalog_choose(run, file, arrays, &chosen, err));
    char name[LONGEST_NAME + 1];
    snprintf(name, sizeof name, "%s" SUFFIX, chosen.name);
    member self;
    rondo_status status = member_open(archive, name, chosen.label, &self, err);
    if (status == RONDO_OK)
        status = read_member(run, &self.bytes, err);
    member_close(&self);
    return status;
}

static rondo_status npz_read(reading *run, input *file, rondo_error *err) {
    RONDO_TRY(input_require(file, SIZE_MAX, err)); /* the directory is at the end */
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source = zip_source_buffer_create(file->data, file->size, 0, &cause);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    catalog arrays = {0};
    const rondo_status status =
        archive ? read_archive(run, file->name, archive, &arrays, err)
                : rondo_fail(err, RONDO_EDATA, "%s is a damaged or truncated zip archive: %s",
                             file->name, zip_error_strerror(&cause));
    if (archive)
        zip_discard(archive);
    else
        zip_source_free(source);
    rondo_buffer_free(&arrays.names);
    zip_error_fini(&cause);
    return status;
}

const point_format npz_format = {"NumPy archive", npz_read, .magic = "PK\x03\x04"};
