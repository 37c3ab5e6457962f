/* Hadoop's compression codecs, each over its own library. They pack and unpack whole buffers. */
#ifndef RONDO_SEQUENCE_CODEC_H
#define RONDO_SEQUENCE_CODEC_H

#include "points/buffer.h"

typedef struct codec codec;

/** @param name A short name such as "gzip", or Hadoop's class. RONDO_EINVAL names an unknown one.
 * A codec serves one thread. */
RONDO_NODISCARD rondo_status codec_new(const char *name, codec **made, rondo_error *err);
void codec_free(codec *self);

/** Static. */
const char *codec_class(const codec *self);

/** Append the packed form of up to INT32_MAX bytes to `out`. */
RONDO_NODISCARD rondo_status codec_pack(codec *self, const char *bytes, size_t size,
                                        rondo_buffer *out, rondo_error *err);

/** Replace the contents of `out`. It grows with what the data yields, not with what it claims.
 * With no message: RONDO_EDATA if the data is damaged, RONDO_EINVAL if it passes `limit` bytes. */
RONDO_NODISCARD rondo_status codec_unpack(codec *self, const char *bytes, size_t size, size_t limit,
                                          rondo_buffer *out, rondo_error *err);

#endif
