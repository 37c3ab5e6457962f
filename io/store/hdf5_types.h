/* How fields map to HDF5's types; shared by the reader and the writer. */
#ifndef RONDO_HDF5_TYPES_H
#define RONDO_HDF5_TYPES_H

#include "hdf5_file.h"

#include <hdf5.h>

#define HDF5_FORMAT_ATTRIBUTE "format"
#define HDF5_VERSION_ATTRIBUTE "version"

/** Close an identifier of any kind. One from a failed call is ignored. */
static inline void hdf5_release(hid_t id) {
    if (id >= 0)
        H5Idec_ref(id);
}

/** The type of a field's values in memory. The caller releases it. */
static inline hid_t hdf5_value_type(const hdf5_field *field) {
    if (field->type != HDF5_TEXT)
        return H5Tcopy(field->type == HDF5_DOUBLE ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64);
    const hid_t type = H5Tcopy(H5T_C_S1);
    if (H5Tset_size(type, field->text_size) >= 0 && H5Tset_strpad(type, H5T_STR_NULLPAD) >= 0 &&
        H5Tset_cset(type, H5T_CSET_UTF8) >= 0)
        return type;
    hdf5_release(type);
    return H5I_INVALID_HID;
}

#endif
