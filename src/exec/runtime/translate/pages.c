/* The pages of the program's code: what is known of them, and how they are patched. */
#include "exec/runtime/translate/pages.h"
#include "base/bisect.h"
#include "exec/runtime/access.h"
#include "exec/runtime/gdb.h"
#include "exec/runtime/load/mappings.h"
#include "exec/runtime/load/modules.h"
#include "exec/runtime/translate/trampoline.h"
#include <linux/membarrier.h>
#include <string.h>
#include <sys/mman.h>

enum {
  /* Generated code is patched after this many entries, and twice as many each time that its page changes. */
  HOT_ENTRIES = 16,
  MOST_DOUBLINGS = 8,
  STACK_DISTANCE = 1 << 20,
  INVALID_OPCODE = 0x06,
  JUMP_OPCODE = 0xE9
};

static const uint8_t ud2[2] = {0x0F, 0x0B};

_Atomic uint64_t te_code_epoch;
_Atomic bool te_pages_were_guarded;
static te_code_page **pages; /* by rising address */
static size_t page_count;
static bool has_threads;

static size_t index_from(uint64_t address) {
  TE_BISECT(i, page_count, pages[i]->address < address);
  return i;
}

te_code_page *te_page_from(uint64_t address) {
  const size_t index = index_from(address);
  return index < page_count ? pages[index] : NULL;
}

te_code_page *te_page_at(uint64_t address, bool create) {
  const size_t index = index_from(te_page_of(address));
  if (index < page_count && pages[index]->address == te_page_of(address)) return pages[index];
  if (!create) return NULL;
  static te_room room;
  pages = te_make_room(&room, (page_count + 1) * sizeof(te_code_page *));
  memmove(pages + index + 1, pages + index, (page_count++ - index) * sizeof(te_code_page *));
  pages[index] = te_allocate(sizeof(te_code_page));
  pages[index]->address = te_page_of(address);
  return pages[index];
}

te_patch_point *te_patch_point_at(uint64_t address, bool create) {
  te_code_page *page = te_page_at(address, create);
  const uint32_t byte = address % TE_PAGE_BYTES / 8, bit = 1U << address % 8;
  te_patch_point *point = page && (page->has_point[byte] & bit) ? page->points : NULL;
  while (point && point->address != address) point = point->next;
  if (point || !create || !page) return point;
  point = te_allocate(sizeof *point);
  *point = (te_patch_point){.next = page->points, .address = address};
  page->points = point;
  page->has_point[byte] |= bit;
  return point;
}

/* A page that cannot be looked up counts as shared, which is never patched. */
static void learn(te_code_page *page) {
  if (page->known) return;
  te_mapping mapping = {0};
  if (!te_module_protection(page->address, &mapping.protection) && !te_find_mapping(page->address, &mapping))
    mapping.shared = true;
  page->protection = mapping.protection;
  page->shared = mapping.shared;
  page->known = true;
}

static bool protect(const te_code_page *page, uint32_t protection) {
  return TE_SYSTEM(mprotect, page->address, TE_PAGE_BYTES, protection) == 0;
}

static bool restore_protection(const te_code_page *page) {
  return protect(page, page->guarded ? page->protection & ~(uint32_t)PROT_WRITE : page->protection);
}

bool te_page_warm(te_code_page *page, uint64_t stack_pointer) {
  if (page->trusted || (page->known && page->shared)) return page->trusted;
  uint32_t protection = 0;
  const bool as_loaded = te_module_protection(page->address, &protection) && !(protection & PROT_WRITE);
  if (!as_loaded && ++page->heat < (uint32_t)HOT_ENTRIES << te_at_most(page->changes, MOST_DOUBLINGS))
    return false;
  learn(page);
  if (page->shared) return false;
  if (page->protection & PROT_WRITE) {
    if (te_runtime.options.gdb) return false; /* gdb would stop at each fault of the guard */
    /* The kernel could not put a signal frame on a guarded stack. */
    if (page->address - (stack_pointer - STACK_DISTANCE) < 2 * STACK_DISTANCE) return false;
    te_pages_were_guarded = page->guarded = true;
    if (!restore_protection(page)) return page->guarded = false;
  }
  return page->trusted = true;
}

void te_page_distrust(te_code_page *page) {
  if (page->guarded) protect(page, page->protection);
  page->changes += page->trusted;
  page->known = page->trusted = page->guarded = false;
  page->heat = 0;
  te_code_epoch++;
}

/* The bytes of its jump, less one that belongs to the next instruction. */
static size_t jump_bytes(const te_patch_point *point) {
  return point->borrows ? TE_JUMP_BYTES - 1 : TE_JUMP_BYTES;
}

static void undo_patch(const te_patch_point *point, uint64_t address, uint8_t *bytes, size_t size) {
  const size_t patched = point->jumps ? jump_bytes(point) : point->planted ? sizeof ud2 : 0;
  for (size_t i = 0; i < patched; i++) {
    const uint64_t offset = point->address + i - address;
    if (offset < size && bytes[offset] == (point->jumps ? point->jump : ud2)[i])
      bytes[offset] = point->original[i];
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
  for (size_t i = index_from(te_page_of(address - TE_JUMP_BYTES));
       i < page_count && pages[i]->address < address + done; i++)
    for (const te_patch_point *point = pages[i]->points; point; point = point->next)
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

static bool open_page(te_code_page *page) {
  learn(page);
  return !page->shared && protect(page, page->protection | PROT_READ | PROT_WRITE);
}

static bool write_code(uint64_t address, const uint8_t *bytes, size_t size) {
  te_code_page *first = te_page_at(address, true), *last = te_page_at(address + size - 1, true);
  if (te_gdb_write_code(address, bytes, size)) return true;
  if (!open_page(first)) return false;
  const bool opened = last == first || open_page(last);
  te_code_epoch++;
  if (opened) store_code(address, bytes, size);
  restore_protection(first);
  if (opened && last != first) restore_protection(last);
  return opened;
}

/* A jump just before may end in the byte that is about to change. It is patched again at its next trap. */
static void take_back_first_byte(const te_patch_point *point) {
  te_patch_point *before = te_patch_point_at(point->address - (TE_JUMP_BYTES - 1), false);
  if (before && before->borrows) te_unpatch_jump(before);
}

void te_patch_trap(te_patch_point *point, te_sensitive_kind kind) {
  take_back_first_byte(point);
  if (te_access_read(point->address, point->original, sizeof ud2) &&
      write_code(point->address, ud2, sizeof ud2))
    point->planted = kind;
}

void te_patch_jump(te_patch_point *point, const uint8_t *destination) {
  const int64_t distance = (int64_t)(te_address(destination) - (point->address + TE_JUMP_BYTES));
  uint8_t original[TE_JUMP_BYTES];
  if (point->jumps || distance != (int32_t)distance) return;
  if (te_read_code(point->address, original, sizeof original) != sizeof original) return;
  take_back_first_byte(point);
  memcpy(point->original, original, sizeof original);
  point->jump[0] = JUMP_OPCODE;
  memcpy(point->jump + 1, &distance, sizeof(int32_t));
  point->jumps = write_code(point->address, point->jump, TE_JUMP_BYTES);
}

void te_patch_short_jump(te_patch_point *point, const uint8_t *destination) {
  const uint64_t last = point->address + TE_JUMP_BYTES - 1;
  uint8_t top;
  if (point->jumps || point->hemmed_in || last % TE_PAGE_BYTES < TE_JUMP_BYTES - 1) return;
  if (!te_access_read(last, &top, 1)) return;
  const uint8_t *trampoline = te_make_trampoline(last + 1, top, destination);
  point->hemmed_in = !trampoline;
  if (trampoline) te_patch_jump(point, trampoline);
  point->borrows = point->jumps;
}

void te_unpatch_jump(te_patch_point *point) {
  uint8_t bytes[TE_JUMP_BYTES];
  if (!point->jumps) return;
  const size_t size = jump_bytes(point);
  point->jumps = point->borrows = false;
  take_back_first_byte(point);
  /* The memory may have been given up in a way that the runtime does not see, such as brk. */
  if (!te_access_read(point->address, bytes, sizeof bytes)) return;
  te_gdb_correct_code(point->address, bytes, sizeof bytes);
  if (memcmp(bytes, point->jump, sizeof bytes) != 0) return;
  memcpy(bytes, point->original, sizeof bytes);
  if (point->planted) memcpy(bytes, ud2, sizeof ud2);
  write_code(point->address, bytes, size);
}

void te_pages_expect_threads(void) {
  if (!has_threads) TE_SYSTEM(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
  has_threads = true;
}
