/* Centers as an uncompressed Hadoop SequenceFile, from IntWritable to ArrayPrimitiveWritable of
 * doubles. Records have one size and the sync marker is fixed, so each center has a known place:
 * threads read and write separate centers at once, and equal centers give equal bytes. */
#ifndef RONDO_CENTER_FILE_H
#define RONDO_CENTER_FILE_H

#include <stddef.h>

/** Bytes in the file of `k` centers. */
size_t center_file_size(size_t k, size_t dim);

/** Write the header, the keys and the sync marks: all but the values. */
void center_file_format(void *file, size_t k, size_t dim);

void center_file_put(void *file, size_t dim, size_t center, const double *values);
void center_file_get(const void *file, size_t dim, size_t center, double *values);

#endif
