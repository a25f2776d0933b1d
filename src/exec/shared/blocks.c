/* The table of blocks. It calls nothing in the C library, whose functions a sanitizer intercepts. */
#include "exec/shared/blocks.h"
#include "base/page.h"

/* A block's word holds the low bits of its address, two flags, its call and its size. */
enum { LOW_ADDRESS = 63, PRESENT = 1 << 6, FREED = 1 << 7, CALL_SHIFT = 8, SIZE_SHIFT = 8 + TE_CALL_BITS };

_Static_assert(SIZE_SHIFT + TE_BLOCK_SIZE_BITS == 64, "a block is one word");

#define HAS_STARTS (UINT64_C(1) << 63)

static uint32_t granule_shift(const te_blocks *blocks) {
  return blocks->padded ? 6 : 4;
}

static inline te_cell *start_word(te_blocks *blocks, uint64_t address, bool create) {
  return te_sparse_cell(&blocks->starts, address >> granule_shift(blocks), create);
}

static uint64_t encode(const te_memory_block *block) {
  return (block->address & LOW_ADDRESS) | PRESENT | (block->freed ? FREED : 0) |
         (uint64_t)block->call << CALL_SHIFT | block->size << SIZE_SHIFT;
}

/* `near` is any address in the word's granule. */
static te_memory_block decode(uint64_t word, uint64_t near) {
  return (te_memory_block){(near & ~(uint64_t)LOW_ADDRESS) | (word & LOW_ADDRESS), word >> SIZE_SHIFT,
                           (uint32_t)(word >> CALL_SHIFT) & ((1U << TE_CALL_BITS) - 1), (word & FREED) != 0};
}

static uint64_t end_of(const te_blocks *blocks, const te_memory_block *block) {
  return block->address + block->size + (blocks->padded ? te_gap_after(block->size) : 0);
}

/* Within one page. The last granule may hold the start of a neighbour, which another thread is writing. */
static void drop_starts(te_blocks *blocks, uint64_t from, uint64_t to) {
  const uint64_t granule = UINT64_C(1) << granule_shift(blocks);
  te_cell *place = start_word(blocks, from, false);
  for (uint64_t at = from & -granule; place && at < to; at += granule, place++) {
    uint64_t word = te_cell_get(place);
    if (word && decode(word, at).address < to) atomic_compare_exchange_strong(place, &word, 0);
  }
}

void te_blocks_add(te_blocks *blocks, const te_memory_block *block) {
  const uint64_t start = block->address, end = end_of(blocks, block),
                 second = (start | (TE_PAGE_BYTES - 1)) + 1;
  te_cell *page = te_sparse_cell(&blocks->pages, start / TE_PAGE_BYTES, true);
  if (!page || block->size >> TE_BLOCK_SIZE_BITS) return;
  if (!(te_cell_get(page) & HAS_STARTS)) atomic_fetch_or(page, HAS_STARTS);
  drop_starts(blocks, start, end < second ? end : second);
  for (uint64_t at = second; at < end; at += TE_PAGE_BYTES) {
    const bool is_shared = end - at < TE_PAGE_BYTES;
    page = te_sparse_cell(&blocks->pages, at / TE_PAGE_BYTES, true);
    if (te_cell_get(page) & HAS_STARTS) drop_starts(blocks, at, is_shared ? end : at + TE_PAGE_BYTES);
    te_cell_set(page, start | (is_shared ? HAS_STARTS : 0));
  }
  te_cell_set(start_word(blocks, start, true), encode(block));
}

bool te_blocks_at(te_blocks *blocks, uint64_t address, te_memory_block *block) {
  const uint64_t word = te_cell_get(start_word(blocks, address, false));
  *block = decode(word, address);
  return word && block->address == address;
}

/* The last that starts in the page of `address`, and not after it. */
static bool find_start(te_blocks *blocks, uint64_t address, te_memory_block *block) {
  const uint32_t shift = granule_shift(blocks);
  const uint64_t page = address & -(uint64_t)TE_PAGE_BYTES;
  const te_cell *first = start_word(blocks, page, false);
  for (uint64_t i = ((address - page) >> shift) + 1; first && i-- > 0;) {
    const uint64_t word = te_cell_get(first + i);
    if (!word) continue;
    *block = decode(word, page + (i << shift));
    if (block->address <= address) return true;
  }
  return false;
}

bool te_blocks_find(te_blocks *blocks, uint64_t address, te_memory_block *block) {
  const uint64_t page = te_cell_get(te_sparse_cell(&blocks->pages, address / TE_PAGE_BYTES, false));
  return page &&
         (((page & HAS_STARTS) && find_start(blocks, address, block)) ||
          te_blocks_at(blocks, page & ~HAS_STARTS, block)) &&
         address < end_of(blocks, block);
}

void te_blocks_update(te_blocks *blocks, const te_memory_block *block) {
  te_cell_set(start_word(blocks, block->address, false), encode(block));
}

bool te_blocks_remove(te_blocks *blocks, const te_memory_block *block) {
  uint64_t expected = encode(block);
  te_cell *place = start_word(blocks, block->address, false);
  return place && atomic_compare_exchange_strong(place, &expected, 0);
}
