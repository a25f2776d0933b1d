/* The program's memory. An access is tried first on one byte in each page, where a fault can be survived. */
#include "exec/runtime/access.h"
#include "exec/runtime/thread.h"

typedef bool touch_fn(uint64_t address, uint64_t last, int64_t stride, uint32_t count);

/* Hardware reports the first byte that it cannot reach, so that is the one to touch in each later page. */
static bool touch_pages(touch_fn *touch, uint64_t address, size_t size) {
  const uint64_t second = te_page_of(address) + TE_PAGE_BYTES;
  const uint32_t later = (uint32_t)((te_page_of(address + size - 1) - te_page_of(address)) / TE_PAGE_BYTES);
  return touch(address, 0, 0, 1) && (!later || touch(second, 0, TE_PAGE_BYTES, later));
}

bool te_access_read(uint64_t address, void *into, size_t size) {
  return touch_pages(te_touch_for_read, address, size) && te_try_copy(into, te_pointer(address), size);
}

bool te_access_write(uint64_t address, const void *from, size_t size) {
  return touch_pages(te_touch_for_write, address, size) && te_try_copy(te_pointer(address), from, size);
}

bool te_access_peek(uint64_t address, void *into, size_t size) {
  te_signal_fault *fault = &te_self()->signals.access_fault;
  const te_signal_fault kept = *fault;
  const bool copied = te_try_copy(into, te_pointer(address), size);
  if (!copied) *fault = kept;
  return copied;
}

bool te_access_text(uint64_t address, char *into, size_t size) {
  enum { PIECE = 128 };
  for (size_t done = 0, piece; done < size; done += piece) {
    piece = te_at_most(PIECE - (address + done) % PIECE, (uint32_t)(size - done));
    if (!te_try_copy(into + done, te_pointer(address + done), piece)) break;
    if (memchr(into + done, 0, piece)) return true;
  }
  into[0] = '\0';
  return false;
}

/* A touch for writing is not atomic, so it keeps to bytes that are about to be overwritten. */
static uint8_t *map_rows(void *context, const te_footprint *rows, te_access access) {
  (void)context;
  const uint64_t last = rows->row_bytes - 1, stride = (uint64_t)rows->stride;
  touch_fn *touch = access == TE_ACCESS_WRITE ? te_touch_for_write : te_touch_for_read;
  const bool within_two_pages = stride < TE_PAGE_BYTES / TE_TILE_ROWS;
  const bool present = within_two_pages ? touch(rows->address, stride * (rows->rows - 1) + last, 0, 1)
                                        : touch(rows->address, last, rows->stride, rows->rows);
  return present ? te_pointer(rows->address) : NULL;
}

/* Unaligned stores are probed all the same: a fault in a row that spans two pages could leave it half
 * written. */
static uint8_t *map_untouched(void *context, const te_footprint *rows, te_access access) {
  if (access == TE_ACCESS_WRITE && (rows->address | (uint64_t)rows->stride) % TE_ROW_BYTES)
    return map_rows(context, rows, access);
  return te_pointer(rows->address);
}

static bool read_row(void *context, uint64_t address, void *into, uint32_t size) {
  (void)context;
  return te_access_read(address, into, size);
}

static bool write_row(void *context, uint64_t address, const void *from, uint32_t size) {
  (void)context;
  return te_access_write(address, from, size);
}

const te_memory te_program_memory = {.map = map_rows, .read = read_row, .write = write_row};
const te_memory te_untouched_memory = {.map = map_untouched, .read = read_row, .write = write_row};
