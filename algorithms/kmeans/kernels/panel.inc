/* A panel: PANEL rows, turned so that each has a lane, in the form that one precision reads. */

#define EACH_VECTOR(v) UNROLLED for (size_t v = 0; (v) < PANEL_VECTORS; (v)++)

enum {
    PANEL_STEP_BYTES = PANEL * STEP_BYTES,
    MOST_PAIRS = 512,
    /* Above every key, as an integer and as a float. */
    NO_KEY = 0x7f000000,
};

typedef v_int panel_ints[PANEL_VECTORS];
typedef v_float panel_floats[PANEL_VECTORS];

/* memcpy may move half vectors, and a load that spans two fresh stores stalls. */
KERNEL_INLINE void copy_lanes(void *to, const void *from) {
    EACH_VECTOR(v) {
        v_store((float *)to + v * LANES, v_load((const float *)from + v * LANES));
    }
}

KERNEL_INLINE float lane_of(const panel_floats values, size_t lane) {
    return ((const float *)values)[lane];
}

/* The next panel's rows are fetched a little at a time, since a burst would stall. */
typedef struct fetcher {
    const char *base;
    const uint16_t *places;
    size_t size, count, row, offset;
} fetcher;

/* A slot that was tried, and the lanes that it may win. */
typedef struct candidate {
    uint32_t slot, lanes;
} candidate;

typedef struct panel {
    /* Of each row. BY_BYTES: as in code_terms. BY_SHORTS: half its square. BY_GAPS: its slack. */
    panel_floats length, unit, angle, slack;
    panel_ints half_square;

    panel_ints high;    /* the least key of an upper bound, over the slots that were tried */
    panel_ints winner;  /* a slot */
    panel_floats reach; /* at least the distance to the winner */
    panel_floats
        gap; /* after a contest: at least by how much the next squared distance exceeds it */
    panel_floats lead;
    panel_ints barred;
    v_float lowest[LANES];
    uint32_t rows[PANEL]; /* filled up with the last */
    size_t count;

    assignment *work;
    row_reader reader;
    working_frame frame;
    float short_unit, short_error; /* of the root of a key, and shorts_error, in the frame */
    fetcher ahead;
    bool has_barred, any_drawn_in;
    size_t resting, rest; /* panels for which the quick filter still rests, and will next time */
    uint8_t *values;      /* PANEL_STEP_BYTES per step */
    uint8_t *unturned;    /* PANEL rows on their way there */
    size_t tried;
    int32_t *slots;        /* those that were tried, with room to fill up a tile */
    panel_ints *keys;      /* for each of them */
    candidate *candidates; /* as many */
    row_pair pairs[MOST_PAIRS];
} panel;

KERNEL_INLINE size_t panel_size(size_t dim) {
    return PANEL * working_stride(dim) * sizeof(float);
}

KERNEL_INLINE size_t list_room(size_t k) {
    return size_round_up(k + 2 * (size_t)TILE_CENTERS, PANEL) + GROUP_RUN;
}

static size_t panel_scratch(size_t dim, size_t k) {
    return sizeof(panel) + 2 * panel_size(dim) +
           list_room(k) * (sizeof(panel_ints) + sizeof(candidate) + sizeof(int32_t));
}

static panel *open_panel(assignment *work) {
    panel *self = work->scratch;
    const size_t dim = work->centers->dim;
    self->work = work;
    self->reader = reader_of(work->view, work->spare);
    self->frame = *work->frame;
    self->short_unit = (float)M_SQRT2 / self->frame.short_scale;
    self->short_error = shorts_error(dim) / self->frame.short_scale;
    if (self->reader.form == SCALED_FLOATS)
        self->short_error += scaling_error(&self->frame);
    self->has_barred = self->any_drawn_in = false;
    for (size_t slot = 0; work->centers->first_filter == BY_SHORTS && slot < work->centers->k;
         slot++)
        self->any_drawn_in |= work->centers->terms[slot].shorts.drawn_in;
    self->resting = self->rest = 0;
    self->values = (uint8_t *)(self + 1);
    self->unturned = self->values + panel_size(dim);
    self->keys = (panel_ints *)(self->unturned + panel_size(dim));
    self->candidates = (candidate *)(self->keys + list_room(work->centers->k));
    self->slots = (int32_t *)(self->candidates + list_room(work->centers->k));
    return self;
}

/* A few hundred bytes: some short rows, or a part of a long one. */
KERNEL_INLINE void fetch_ahead(fetcher *ahead) {
    enum { PART = 8 * CACHE_LINE };
    if (ahead->row >= ahead->count)
        return;
    const uint16_t *places = ahead->places + ahead->row;
    const size_t size = ahead->size;
    if (size <= 4 * (size_t)CACHE_LINE) {
        UNROLLED for (size_t i = 0; i < 4; i++) {
            const char *row =
                ahead->base + places[size_min(i, ahead->count - 1 - ahead->row)] * size;
            __builtin_prefetch(row);
            __builtin_prefetch(row + size - 1);
            for (size_t at = CACHE_LINE; at < size - 1; at += CACHE_LINE)
                __builtin_prefetch(row + at);
        }
        ahead->row += 4;
        return;
    }
    UNROLLED for (size_t at = 0; at < PART; at += CACHE_LINE) {
        __builtin_prefetch(ahead->base + places[0] * size + size_min(ahead->offset + at, size - 1));
    }
    const bool done = ahead->offset + PART >= size + CACHE_LINE - 1;
    ahead->offset = done ? 0 : ahead->offset + PART;
    ahead->row += done;
}

/* Take the rows at the first places of a list, and begin to fetch those of `next`. */
KERNEL_INLINE void seat_rows(panel *self, size_t base, const uint16_t *places, size_t count,
                             const uint16_t *next, size_t next_count) {
    self->count = size_min(count, PANEL);
    if (count >= PANEL)
        for (size_t lane = 0; lane < PANEL; lane++)
            self->rows[lane] = (uint32_t)base + places[lane];
    else
        for (size_t lane = 0; lane < PANEL; lane++)
            self->rows[lane] = (uint32_t)base + places[size_min(lane, count - 1)];
    const bool coded = self->work->codes && !self->resting;
    const char *stored = coded ? (const char *)self->work->codes : self->reader.stored;
    const size_t size = coded ? code_size(self->reader.dim) : self->reader.row_size;
    for (size_t lane = 0; coded && lane < size_min(next_count, PANEL); lane++)
        __builtin_prefetch(self->work->terms + base + next[lane]);
    /* The processor foresees rows that lie close together. */
    const bool dense =
        next_count >= PANEL && size < CACHE_LINE && (next[PANEL - 1] - next[0]) * size < 1024;
    self->ahead =
        (fetcher){stored + base * size, next, size, dense ? 0 : size_min(next_count, PANEL)};
    fetch_ahead(&self->ahead);
}

KERNEL_INLINE uint32_t seated_lanes(const panel *self) {
    return (1u << self->count) - 1;
}

static void turn_rows(panel *self, const uint8_t *base, size_t size, const uint32_t *rows,
                      size_t steps) {
    uint8_t *values = self->values;
    for (size_t step = 0; steps < 4 && step < steps; step++)
        for (size_t lane = 0; lane < PANEL; lane++)
            memcpy(values + step * PANEL_STEP_BYTES + lane * STEP_BYTES,
                   base + rows[lane] * size + step * STEP_BYTES, STEP_BYTES);
    for (size_t v = 0; steps >= 4 && v < PANEL_VECTORS; v++) {
        const uint8_t *some[LANES];
        UNROLLED for (size_t lane = 0; lane < LANES; lane++) {
            some[lane] = base + rows[v * LANES + lane] * size;
        }
        for (size_t done = 0; done < steps; done += 4) {
            const size_t step = size_min(done, steps - 4); /* the last four may overlap */
            v_int four[4];
            UNROLLED for (size_t i = 0; i < 4; i++) {
                four[i] = v_load_quarters(some + i, step * STEP_BYTES);
            }
            v_turn(four);
            UNROLLED for (size_t i = 0; i < 4; i++) {
                v_store(values + (step + i) * PANEL_STEP_BYTES + v * VECTOR_BYTES,
                        (v_float)four[i]);
            }
        }
    }
}

KERNEL_INLINE void turn_unturned(panel *self, size_t stride, size_t steps) {
    static const uint32_t IN_ORDER[PANEL] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    turn_rows(self, self->unturned, stride, IN_ORDER, steps);
}

static bool load_bytes(panel *self) {
    if (!self->work->codes)
        return false;
    const size_t size = code_size(self->reader.dim);
    float lengths[PANEL];
    uint32_t units[PANEL], uncoded = 0;
    for (size_t lane = 0; lane < PANEL; lane++) {
        lengths[lane] = self->work->terms[self->rows[lane]].length;
        units[lane] = self->work->terms[self->rows[lane]].unit_and_angle;
        uncoded |= (units[lane] & ANGLE_MASK) == ANGLE_MASK;
    }
    if (uncoded)
        return false;
    turn_rows(self, self->work->codes, size, self->rows, size / STEP_BYTES);
    EACH_VECTOR(v) {
        self->length[v] = v_load(lengths + v * LANES);
        self->unit[v] = v_load(units + v * LANES); /* code_slack allows for the angle's bits */
        self->angle[v] =
            __builtin_convertvector((v_int)self->unit[v] & ANGLE_MASK, v_float) * ANGLE_UNIT;
    }
    return true;
}

/* A value that does not fit becomes an extreme one, which makes the code too long to be used.
 * Rows go `together`, which takes rows that need no converting. */
KERNEL_INLINE void encode_shorts(row_form form, size_t together, const panel *self) {
    const row_reader reader = self->reader;
    const size_t dim = reader.dim, stride = working_stride(dim);
    working_frame frame = self->frame;
    frame.scale *= frame.short_scale;
    int16_t *codes = (int16_t *)self->unturned;
    for (size_t lane = 0; lane < PANEL; lane += together, codes += together * stride) {
        row_ref rows[4];
        float factors[4];
        UNROLLED for (size_t i = 0; i < together; i++) {
            rows[i] = fetch_rows(&reader, form, self->rows[lane + i], 1);
            factors[i] = narrow_factor(rows[i].factor * frame.scale);
            codes[i * stride + ((dim - 1) | 1)] = 0; /* the rest of an odd row's last step */
        }
        for (size_t done = 0; done < dim; done += LANES) {
            const size_t j = size_min(done, dim - LANES); /* the last vector may overlap */
            const v_float start = v_load(frame.narrow_origin + j) * (float)frame.scale;
            UNROLLED for (size_t i = 0; i < together; i++) {
                const v_float units = form == SCALED_FLOATS
                                          ? v_fma(v_load((const float *)rows[i].values + j),
                                                  v_splat(factors[i]), -start)
                                          : v_working_at(form, &frame, rows[i], j);
                v_store_shorts(codes + i * stride + j, units);
            }
        }
    }
}

static void encode_panel_shorts(const panel *self) {
    const row_reader *reader = &self->reader;
    if (reader->dim >= LANES && reader->in_place) {
        WITH_FORM(reader->form, encode_shorts, 4, self);
    } else if (reader->dim >= LANES) {
        WITH_FORM(reader->form, encode_shorts, 1, self);
    } else {
        for (size_t lane = 0; lane < PANEL; lane++) {
            float working[LANES];
            to_padded_working(&self->frame, fetch_rows(reader, reader->form, self->rows[lane], 1),
                              reader->dim, working);
            scale_to_shorts(working, reader->dim, self->frame.short_scale,
                            (int16_t *)self->unturned + lane * LANES);
        }
    }
}

/* A sum of squares starts so that it reaches 2^30 past SHORT_RADIUS. A step adds at most 2^31, so
 * it cannot wrap around unseen. */
static bool load_shorts(panel *self) {
    enum { START = (1 << 30) - SHORT_RADIUS * SHORT_RADIUS };
    const size_t dim = self->reader.dim, steps = size_ceil_div(dim, 2);
    if (!(self->short_error < 1)) /* as wide as the rows' spread */
        return false;
    encode_panel_shorts(self);
    fetch_ahead(&self->ahead);
    turn_unturned(self, shorts_size(dim), steps);
    const panel_ints *pairs = (const panel_ints *)self->values;
    panel_ints squares;
    v_int seen = {0};
    EACH_VECTOR(v) {
        squares[v] = START - (v_int){0};
    }
    for (size_t step = 0; step < steps; step++) {
        EACH_VECTOR(v) {
            squares[v] = v_dot_shorts(squares[v], pairs[step][v], pairs[step][v]);
            seen |= squares[v];
        }
    }
    EACH_VECTOR(v) {
        self->half_square[v] = (v_int)(((v_uint)squares[v] - START) / 2);
    }
    return !v_mask(seen >> 30 != 0);
}

/* Short rows that follow each other are converted as one long row. */
static void convert_panel(panel *self) {
    const row_reader reader = self->reader;
    const size_t dim = reader.dim;
    float *floats = (float *)self->unturned;
    uint32_t scattered = reader.form == SCALED_FLOATS;
    for (size_t lane = 0; lane < PANEL; lane++)
        scattered |= self->rows[lane] - self->rows[0] - (uint32_t)lane;
    const size_t rows = scattered ? 1 : size_min(rows_per_run(dim), PANEL);
    for (size_t lane = 0; lane < PANEL; lane += rows)
        to_working(&self->frame, fetch_rows(&reader, reader.form, self->rows[lane], rows),
                   rows * dim, floats + lane * dim);
    turn_unturned(self, dim * sizeof(float), dim);
}

static void load_floats(panel *self) {
    const size_t dim = self->reader.dim;
    const bool as_stored = self->reader.form == FLOATS && self->reader.in_place;
    if (as_stored)
        turn_rows(self, (const uint8_t *)self->reader.stored, self->reader.row_size, self->rows,
                  dim);
    else
        convert_panel(self);
    fetch_ahead(&self->ahead);
    const working_frame frame = self->frame;
    panel_floats *columns = (panel_floats *)self->values, squares = {{0}};
    for (size_t j = 0; j < dim; j++) {
        EACH_VECTOR(v) {
            if (as_stored)
                columns[j][v] =
                    v_clamp((columns[j][v] - frame.narrow_origin[j]) * (float)frame.scale);
            squares[v] = v_fma(columns[j][v], columns[j][v], squares[v]);
        }
    }
    EACH_VECTOR(v) {
        self->slack[v] = row_slack(squares[v]);
    }
}

/* False if some row has no code in this precision. No slot has been tried afterwards. */
KERNEL_INLINE bool load_panel(precision by, panel *self) {
    self->tried = 0;
    EACH_VECTOR(v) {
        self->high[v] = NO_KEY - (v_int){0};
    }
    if (by != BY_GAPS)
        return by == BY_BYTES ? load_bytes(self) : load_shorts(self);
    load_floats(self);
    return true;
}
