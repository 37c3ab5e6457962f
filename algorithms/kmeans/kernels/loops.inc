/* The only copy of the loops. Each instruction set's file includes it after its primitives. */
#include "counting_sort.h"
#include "float16.h"

#include <float.h>
#include <math.h>

/* Each part builds on those above it. */
// clang-format off
#include "rows.inc"
#include "survey.inc"
#include "distance.inc"
#include "sums.inc"
#include "errors.inc"
#include "working.inc"
#include "bytes.inc"
#include "shorts.inc"
#include "packing.inc"
#include "lanes.inc"
#include "fetching.inc"
#include "panel.inc"
#include "loading.inc"
#include "tiles.inc"
#include "estimates.inc"
#include "duels.inc"
#include "contests.inc"
#include "settling.inc"
#include "leads.inc"
#include "margins.inc"
#include "nearer.inc"
#include "alone.inc"
#include "box_build.inc"
#include "box_assign.inc"
// clang-format on

const kernel_ops KERNEL = {
    .name = KERNEL_NAME,
    .quick_shorts = QUICK_SHORTS,
    .survey = survey,
    .read_row = read_row,
    .distance = distance,
    .distances = distances,
    .move_rows = move_rows,
    .mean = mean,
    .total_errors = total_errors,
    .code_bytes = code_bytes,
    .pack_center = pack_center,
    .encode_rows = encode_rows,
    .panel_scratch = panel_scratch,
    .assign_rows = assign_rows,
    .assign_sorted = assign_sorted,
    .label_alone = label_alone,
    .find_nearer = find_nearer,
    .box_scratch = box_scratch,
    .build_boxes = build_boxes,
    .assign_boxes = assign_boxes,
};
