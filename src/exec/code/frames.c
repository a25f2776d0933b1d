/* Finds the function round an address in .eh_frame_hdr, whose layout the Linux Standard Base gives. */
#include "exec/code/frames.h"
#include "base/bisect.h"
#include "exec/code/instruction.h"

enum { COUNT_OFFSET = 8, ENTRIES_OFFSET = 12, ENTRY_BYTES = 8, FDE_START_OFFSET = 8, FDE_BYTES_READ = 20 };

/* Version 1; a 32-bit pointer and count; entries of two 32-bit offsets. Every linker writes this. */
static const uint8_t usual_header[4] = {1, 0x1B, 0x03, 0x3B};

/* An FDE holds the start, relative to that field, and then the size: each 4 bytes, or 8 in the large code
 * model, where the start's upper half is its sign. */
static int32_t function_size(const uint8_t *description) {
  const int32_t after_start = te_read_int32(description + FDE_START_OFFSET + 4);
  return after_start == -1 ? te_read_int32(description + FDE_START_OFFSET + 8) : after_start;
}

static bool holds(const te_frames *frames, const uint8_t *at, uint64_t size) {
  return at >= frames->first && at <= frames->end && size <= (uint64_t)(frames->end - at);
}

bool te_function_below(const te_frames *frames, const uint8_t *address, te_function_range *function) {
  const uint8_t *table = frames->table;
  if (!table || !holds(frames, table, ENTRIES_OFFSET) ||
      memcmp(table, usual_header, sizeof usual_header) != 0)
    return false;
  const uint8_t *entries = table + ENTRIES_OFFSET, *origin = table - frames->shift;
  const uint64_t count = (uint32_t)te_read_int32(table + COUNT_OFFSET);
  if (!holds(frames, entries, count * ENTRY_BYTES)) return false;
  TE_BISECT(i, count, origin + te_read_int32(entries + i * ENTRY_BYTES) <= address);
  if (i == 0) return false;
  const uint8_t *entry = entries + (i - 1) * ENTRY_BYTES, *description = table + te_read_int32(entry + 4);
  if (!holds(frames, description, FDE_BYTES_READ)) return false;
  function->start = origin + te_read_int32(entry);
  function->end = function->start + function_size(description);
  return true;
}
