#include "checkpoint.h"

#include "store/hdf5_file.h"

static const hdf5_format FORMAT = {"rondo kmeans checkpoint", 1};

enum { FINGERPRINT_FIELDS = 2, FIELDS = 8 };

typedef struct field_list {
    hdf5_field fields[FIELDS];
} field_list;

static field_list fields_of(checkpoint *saved, run_fingerprint *fingerprint) {
    return (field_list){{
        {"input", HDF5_TEXT, fingerprint->input, 0, 0, sizeof fingerprint->input},
        {"options", HDF5_TEXT, fingerprint->options, 0, 0, sizeof fingerprint->options},
        {"previous_centers", HDF5_DOUBLE, saved->previous, saved->k, saved->dim, 0},
        {"centers", HDF5_DOUBLE, saved->current, saved->k, saved->dim, 0},
        {"iterations", HDF5_INT64, &saved->state.iterations, 0, 0, 0},
        {"repaired", HDF5_INT64, &saved->state.repaired, 0, 0, 0},
        {"change", HDF5_DOUBLE, &saved->state.change, 0, 0, 0},
        {"inertia", HDF5_DOUBLE, &saved->state.inertia, 0, 0, 0},
    }};
}

rondo_status checkpoint_save(const char *path, checkpoint *saved, rondo_error *err) {
    const field_list list = fields_of(saved, &saved->fingerprint);
    return hdf5_write(path, FORMAT, list.fields, FIELDS, err);
}

rondo_status checkpoint_load(const char *path, checkpoint *saved, rondo_error *err) {
    run_fingerprint found = {0};
    const field_list list = fields_of(saved, &found);
    RONDO_TRY(hdf5_read(path, FORMAT, list.fields, FINGERPRINT_FIELDS, err));
    RONDO_TRY(fingerprint_match(&found, &saved->fingerprint, path, err));
    return hdf5_read(path, FORMAT, list.fields + FINGERPRINT_FIELDS, FIELDS - FINGERPRINT_FIELDS,
                     err);
}
