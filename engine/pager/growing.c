/* Arrays that grow while the input is read: in memory at first, then in temporary files. */
#include "regions.h"

#include "temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 * MEGABYTE };

/* Most of what is spare stays for the reader's batch, and for what its tasks touch. */
size_t pager_start_reading(pager *self, size_t budget) {
    pthread_mutex_lock(&self->lock);
    residency_open(self);
    const size_t resident = residency_measure(self).all;
    if (!self->spare)
        self->grown_before = self->grown;
    const size_t spare = self->spare = size_max(budget - size_min(resident, budget), MEGABYTE);
    self->ceiling = resident + spare / 4;
    regions_review(self);
    pthread_mutex_unlock(&self->lock);
    return spare;
}

void pager_end_reading(pager *self) {
    pager_trim(self);
    self->spare = 0;
    self->tight = false;
}

static void *remap(const region *array, size_t size, int flags, int file) {
    return array->start ? mremap(array->start, array->size, size, MREMAP_MAYMOVE)
                        : mmap(NULL, size, PROT_READ | PROT_WRITE, flags, file, 0);
}

static rondo_status grow_in_memory(region *array, size_t size, rondo_error *err) {
    void *start = remap(array, size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (start == MAP_FAILED)
        return rondo_fail(err, RONDO_ENOMEM, "no memory for the input: %.1f MB more were needed",
                          (double)(size - array->size) / 1e6);
    if (size >= (size_t)4 * HUGE_PAGE)
        madvise(start, size, MADV_HUGEPAGE);
    array->pager->grown += size - array->size;
    array->start = start;
    array->size = size;
    return RONDO_OK;
}

static rondo_status grow_in_file(region *array, size_t used, size_t size, rondo_error *err) {
    const bool moves = array->place == GROWN;
    if (moves && array->file < 0)
        array->file = temporary_open();
    void *start = MAP_FAILED;
    if (array->file >= 0 && (!moves || temporary_write(array->file, array->start, used)) &&
        !(errno = posix_fallocate(array->file, (off_t)used, (off_t)(size - used))))
        start = remap(moves ? &(region){0} : array, size, MAP_SHARED, array->file);
    if (start == MAP_FAILED) {
        rondo_error_set_errno(
            err, errno, "cannot keep %.1f MB of the input in %s (TMPDIR names another folder)",
            (double)size / 1e6, temporary_folder());
        return RONDO_EIO;
    }
    if (moves && array->start) {
        munmap(array->start, array->size);
        array->pager->grown -= array->size;
    }
    madvise(start, size, MADV_SEQUENTIAL);
    array->place = SPILLED;
    array->start = start;
    array->size = size;
    return RONDO_OK;
}

/* The lock is held throughout, as a trim must not meet an address that has just been left. */
rondo_status pager_grow(pager *self, pager_array **array, size_t used, size_t needed, char **data,
                        size_t *capacity, rondo_error *err) {
    const region empty = {.place = GROWN, .grows = true, .file = -1};
    if (!*array && !(*array = region_link(self, malloc(sizeof empty), empty)))
        return rondo_fail(err, RONDO_ENOMEM, "no memory for the input");
    region *own = *array;
    const size_t unit = needed >= (size_t)8 * HUGE_PAGE ? HUGE_PAGE : (size_t)getpagesize();
    const size_t size = size_round_up(size_max(needed + CACHE_LINE, own->size / 8 * 9), unit);
    pthread_mutex_lock(&self->lock);
    const bool fits = self->grown - own->size + size <= self->grown_before + self->spare / 3;
    const rondo_status status = own->place == GROWN && fits ? grow_in_memory(own, size, err)
                                                            : grow_in_file(own, used, size, err);
    if (own->place == SPILLED)
        self->tight = true;
    regions_review(self);
    pthread_mutex_unlock(&self->lock);
    RONDO_TRY(status);
    *data = own->start;
    *capacity = own->size - CACHE_LINE; /* as in an arena, loops may read to the end of a line */
    pager_trim(self);
    return RONDO_OK;
}

void pager_array_free(pager_array *array) {
    if (!array)
        return;
    region_forget(array);
    if (array->file >= 0)
        close(array->file);
    free(array);
}
