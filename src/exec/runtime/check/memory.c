/* Finds what an address belongs to: a heap block, a variable, or neither. */
#include "exec/runtime/check/memory.h"
#include "exec/runtime/access.h"

enum { CALL_MODULE = UINT16_MAX, GLIBC_HEADER_BYTES = 16 };

te_heap te_watched_heap;

te_site te_site_of_call(uint32_t call) {
  return call ? te_site_of(CALL_MODULE, call) : 0;
}

/* A direct call, or one through the global offset table. */
static bool follows_call(uint64_t address) {
  uint8_t code[6];
  return te_access_peek(address - sizeof code, code, sizeof code) &&
         (code[1] == 0xE8 || (code[0] == 0xFF && code[1] == 0x15));
}

bool te_find_callers(te_site site, te_site callers[TE_SESSION_CALLERS]) {
  uint64_t returns[TE_CALL_DEPTH];
  uint32_t depth = 0, count = 0;
  if (te_site_module(site) != CALL_MODULE) return false;
  for (uint64_t word = site; word % (1 << TE_CALL_BITS) && depth < TE_CALL_DEPTH;) {
    word = te_cell_get(&te_watched_heap.calls[word % (1 << TE_CALL_BITS)]);
    returns[depth++] = word >> TE_CALL_BITS;
  }
  for (uint32_t i = depth; i-- > 0 && count < TE_SESSION_CALLERS;)
    if (follows_call(returns[i]) || (i == 0 && count == 0)) callers[count++] = te_find_site(returns[i] - 1);
  return true;
}

static bool find_on_heap(uint64_t address, te_allocation *allocation) {
  te_memory_block block;
  if (!te_blocks_find(&te_watched_heap.blocks, address, &block)) return false;
  *allocation = (te_allocation){block.freed ? TE_ALLOCATION_FREED : TE_ALLOCATION_HEAP,
                                block.address,
                                block.size,
                                te_site_of_call(block.call),
                                NULL,
                                false};
  return true;
}

te_memory_region te_find_block(te_exec_thread *thread, uint64_t address, te_allocation *allocation) {
  if (find_on_heap(address, allocation)) return TE_REGION_HEAP;
  allocation->kind = TE_ALLOCATION_UNKNOWN;
  if (te_kind_of_page(&te_watched_heap, address) == TE_PAGE_OUTSIDE)
    return te_find_thread_local(thread, address, allocation) ? TE_REGION_STATIC : TE_REGION_OTHER;
  te_find_static(thread, address, allocation);
  return TE_REGION_STATIC;
}

/* A fiber's stack may itself be a block or a variable. What lies just before a block is glibc's header. */
te_memory_region te_find_allocation(te_exec_thread *thread, uint64_t pc, uint64_t address,
                                    te_allocation *allocation) {
  const te_memory_region region = te_find_block(thread, address, allocation);
  const bool may_be_stack = allocation->kind == TE_ALLOCATION_UNKNOWN
                                ? region == TE_REGION_OTHER
                                : thread->frame.registers[TE_RSP] - allocation->address < allocation->size;
  te_allocation variable;
  if (!may_be_stack || !te_find_on_stack(thread, pc, address, &variable))
    return region == TE_REGION_OTHER && te_watched_heap.blocks.padded &&
                   find_on_heap(address + GLIBC_HEADER_BYTES, allocation)
               ? TE_REGION_HEAP
               : region;
  if (variable.kind == TE_ALLOCATION_UNKNOWN && region != TE_REGION_OTHER) return region;
  *allocation = variable;
  return variable.kind == TE_ALLOCATION_AUTOMATIC ? TE_REGION_STACK : TE_REGION_FRAME;
}
