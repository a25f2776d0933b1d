/* Changes the program's code while other threads may be running it. */
#include "exec/runtime/translate/patch.h"
#include "exec/runtime/access.h"
#include "exec/runtime/gdb.h"
#include "exec/runtime/translate/trampoline.h"
#include <linux/membarrier.h>

enum { INVALID_OPCODE = 0x06, JUMP_OPCODE = 0xE9, HOP_OPCODE = 0xEB, HOP_BYTES = 2 };

static bool has_threads;

static void undo_patch(const te_patch_point *point, uint64_t address, uint8_t *bytes, size_t size) {
  for (size_t i = 0; i < point->patched; i++) {
    const uint64_t offset = point->address + i - address;
    if (offset < size && bytes[offset] == point->jump[i]) bytes[offset] = point->original[i];
  }
}

size_t te_read_code(uint64_t address, uint8_t *into, size_t size) {
  size_t done = 0;
  while (done < size) {
    const size_t in_page = TE_PAGE_BYTES - (address + done) % TE_PAGE_BYTES,
                 part = size - done < in_page ? size - done : in_page;
    if (!te_access_read(address + done, into + done, part)) break;
    done += part;
  }
  te_gdb_correct_code(address, into, done);
  for (const te_code_page *page = te_page_from(te_page_of(address - TE_JUMP_BYTES));
       page && page->node.address < address + done; page = te_page_from(page->node.address + 1))
    for (const te_patch_point *point = page->points; point; point = point->next)
      undo_patch(point, address, into, done);
  return done;
}

static void synchronize_cores(void) {
  if (has_threads) TE_SYSTEM(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
}

/* No core may fetch a mixture of old and new bytes. One store does for bytes in one aligned word. Otherwise
 * the first byte is made invalid while the others change, and a thread that meets it waits for the lock. */
static void store_code(uint64_t address, const uint8_t *bytes, size_t size) {
  const size_t offset = address % sizeof(uint64_t);
  if (offset + size <= sizeof(uint64_t)) {
    volatile uint64_t *place = te_pointer(address - offset);
    uint64_t word = *place;
    memcpy((uint8_t *)&word + offset, bytes, size);
    *place = word;
    return;
  }
  volatile uint8_t *code = te_pointer(address);
  code[0] = INVALID_OPCODE;
  synchronize_cores();
  for (size_t i = 1; i < size; i++) code[i] = bytes[i];
  synchronize_cores();
  code[0] = bytes[0];
}

/* The touch finds a protection key that forbids the write. */
bool te_write_code(uint64_t address, const uint8_t *bytes, size_t size) {
  const te_code_page *first = te_page_at(address, true), *last = te_page_at(address + size - 1, true);
  if (te_gdb_write_code(address, bytes, size)) return true;
  if (!te_page_open(first)) return false;
  const bool opened = last == first || te_page_open(last),
             writable = opened && te_touch_for_write(address, size - 1, 0, 1);
  if (writable) store_code(address, bytes, size);
  te_page_close(first);
  if (opened && last != first) te_page_close(last);
  return writable;
}

/* A jump just before may include the byte that is about to change. It is patched again at its next trap. */
static void take_back_first_byte(const te_patch_point *point) {
  for (uint32_t back = TE_SHORTEST_PATCHED; back < TE_JUMP_BYTES; back++) {
    te_patch_point *before = te_patch_point_at(point->address - back, false);
    if (before && before->borrows) te_unpatch_jump(before);
  }
}

static void patch(te_patch_point *point, uint8_t opcode, size_t size, uint64_t destination) {
  const int64_t distance = (int64_t)(destination - (point->address + size));
  if (point->patched || distance != (int32_t)distance ||
      te_read_code(point->address, point->original, size) != size)
    return;
  take_back_first_byte(point);
  point->jump[0] = opcode;
  memcpy(point->jump + 1, &distance, size - 1);
  if (te_write_code(point->address, point->jump, size)) point->patched = (uint8_t)size;
}

void te_patch_jump(te_patch_point *point, const uint8_t *destination) {
  patch(point, JUMP_OPCODE, TE_JUMP_BYTES, te_address(destination));
}

/* The jump in the padding is never taken out, since a thread may be between the two. */
void te_patch_hop(te_patch_point *point, uint64_t padding, const uint8_t *destination) {
  te_patch_point *landing = te_patch_point_at(padding, true);
  landing->stands_for = point->address;
  te_patch_jump(landing, destination);
  if (landing->patched &&
      padding + TE_JUMP_BYTES + (uint64_t)te_read_int32(landing->jump + 1) == te_address(destination))
    patch(point, HOP_OPCODE, HOP_BYTES, padding);
}

void te_patch_short_jump(te_patch_point *point, uint32_t length, const uint8_t *destination) {
  const uint64_t end = point->address + TE_JUMP_BYTES;
  uint8_t displacement[sizeof(int32_t)] = {0};
  if (point->patched || point->hemmed_in || te_page_of(end - 1) != te_page_of(point->address)) return;
  if (!te_access_read(point->address + length, displacement + length - 1, TE_JUMP_BYTES - length)) return;
  const uint8_t *trampoline = te_make_trampoline(end + (uint64_t)te_read_int32(displacement),
                                                 UINT64_C(1) << 8 * (length - 1), destination);
  point->hemmed_in = !trampoline;
  if (trampoline) te_patch_jump(point, trampoline);
  point->borrows = point->patched ? (uint8_t)(TE_JUMP_BYTES - length) : 0;
  point->patched -= point->borrows;
}

void te_unpatch_jump(te_patch_point *point) {
  uint8_t bytes[TE_JUMP_BYTES];
  const size_t size = point->patched;
  if (!size) return;
  point->patched = 0;
  point->borrows = 0;
  take_back_first_byte(point);
  /* The memory may have been given up in a way that the runtime does not see, such as brk. */
  if (!te_access_read(point->address, bytes, size)) return;
  te_gdb_correct_code(point->address, bytes, size);
  if (memcmp(bytes, point->jump, size) == 0) te_write_code(point->address, point->original, size);
}

bool te_has_threads(void) {
  return has_threads;
}

void te_expect_threads(void) {
  if (!has_threads) TE_SYSTEM(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
  has_threads = true;
}
