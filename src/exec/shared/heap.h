/* What the heap library, which --check preloads, shares with the runtime of its process. */
#ifndef TE_EXEC_SHARED_HEAP_H
#define TE_EXEC_SHARED_HEAP_H

#include "base/page.h"
#include "core/memory.h"
#include "exec/shared/blocks.h"

/* The library asks by arch_prctl, with codes that Linux refuses. */
typedef enum te_library_request {
  TE_REQUEST_HEAP = 0x7E01, /* returns the address of the te_heap */
  TE_REQUEST_RETURN         /* ends a call of `tell_races`, and takes its argument */
} te_library_request;

typedef enum te_page_kind {
  TE_PAGE_OUTSIDE, /* of every module */
  TE_PAGE_DATA,
  TE_PAGE_CODE,
  TE_PAGE_LIBRARY_CODE /* of the C and C++ libraries, which allocate for others */
} te_page_kind;

typedef enum te_heap_owner { TE_HEAP_UNSEEN, TE_HEAP_GLIBC, TE_HEAP_SANITIZER } te_heap_owner;

typedef struct te_tile_access {
  te_footprint rows;
  te_access access;
  uint64_t pc;
} te_tile_access;

enum { TE_MARKED_BYTES = 64 << 20 }; /* of one block: the rest may be meant to stay untouched */

typedef struct te_heap {
  te_sparse page_kinds; /* the runtime writes these, and the library the rest */
  bool wants_marker;    /* the runtime's wish, which the library may turn down */
  te_heap_owner owner;
  uint64_t address_shadow; /* AddressSanitizer's offset, or 0 */
  bool has_memory_shadow;  /* MemorySanitizer's */
  /* With ThreadSanitizer. It is program code, so the runtime enters it as it would a signal's handler. */
  void (*tell_races)(const te_tile_access *accesses, uint32_t count);
  te_blocks blocks, stacks; /* of malloc and of makecontext */
  /* A call is an index into this. Its word holds a return address, above the call that lies further in. */
  te_cell calls[1 << TE_CALL_BITS];
} te_heap;

static inline te_page_kind te_kind_of_page(te_heap *heap, uint64_t address) {
  return (te_page_kind)te_cell_get(te_sparse_cell(&heap->page_kinds, address / TE_PAGE_BYTES, false));
}

enum { TE_CALL_DEPTH = 12 };

#endif
