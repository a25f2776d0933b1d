/* The table of heap blocks, against a plain list, on seeded random layouts. */
#include "exec/shared/blocks.h"
#include "lib/harness.h"

enum { BLOCKS = 300, ROUNDS = 6 };

static te_blocks table;
static te_memory_block list[BLOCKS];
static bool is_live[BLOCKS];

static uint64_t end_of(const te_memory_block *block) {
  return block->address + block->size + (table.padded ? te_gap_after(block->size) : 0);
}

static void compare_at(uint64_t address) {
  const te_memory_block *wanted = NULL;
  te_memory_block found;
  for (uint32_t i = 0; i < BLOCKS; i++)
    if (is_live[i] && address >= list[i].address && address < end_of(&list[i])) wanted = &list[i];
  const bool exists = te_blocks_find(&table, address, &found);
  if (exists != (wanted != NULL) ||
      (wanted && (found.address != wanted->address || found.size != wanted->size ||
                  found.call != wanted->call || found.freed != wanted->freed)))
    ck_abort_msg("at %#llx", (unsigned long long)address);
}

/* Each round covers the last one's memory from end to end, whose blocks are freed unseen. */
START_TEST(a_block_is_found_exactly_where_it_reaches) {
  const uint64_t first = (UINT64_C(1) << 34) - 100000; /* the blocks straddle two parts of every level */
  uint64_t seed = 1;
  table.padded = _i;
  for (uint32_t round = 0; round < ROUNDS; round++) {
    uint64_t at = first + ((uint64_t)_i << 40);
    for (uint32_t i = 0; i < BLOCKS; i++) {
      uint64_t size = 1 + test_below(&seed, i % 8 ? 200 : 20000);
      if (!table.padded) size = (size + 15) & -UINT64_C(16);
      list[i] = (te_memory_block){at, size, test_below(&seed, 1 << TE_CALL_BITS), i % 5 == 0};
      te_blocks_add(&table, &list[i]);
      is_live[i] = true;
      at = (end_of(&list[i]) + 15) & -UINT64_C(16);
    }
    for (uint32_t i = 0; i < BLOCKS; i += 1 + test_below(&seed, 6)) {
      te_memory_block block;
      ck_assert(!te_blocks_at(&table, list[i].address + 8, &block));
      ck_assert(te_blocks_at(&table, list[i].address, &block) && te_blocks_remove(&table, &block));
      ck_assert(!te_blocks_remove(&table, &block));
      is_live[i] = false;
    }
    for (uint32_t i = 0; i < BLOCKS; i++) {
      compare_at(list[i].address - 1);
      compare_at(list[i].address);
      compare_at(list[i].address + test_below(&seed, (uint32_t)list[i].size));
      compare_at(end_of(&list[i]) - 1);
    }
  }
  compare_at(0);
  compare_at(UINT64_MAX);
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_loop_test(tests, a_block_is_found_exactly_where_it_reaches, 0, 2);
}
