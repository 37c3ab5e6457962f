#ifndef RONDO_BY_BOXES_H
#define RONDO_BY_BOXES_H

#include "labeller.h"

/** Whether boxes are the quickest way to label these rows once. */
bool by_boxes_pays(const rondo_kmeans_labeller *labeller, const dataset *data);

RONDO_NODISCARD rondo_status by_boxes_label(const rondo_kmeans_labeller *labeller,
                                            const dataset *data, int32_t *labels, rondo_error *err);

#endif
