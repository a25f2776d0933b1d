/* The program's executable memory, and those pages of it that have been screened, translated or patched. All
 * of it needs the lock.
 *
 * The runtime may take two rights from a page. It is guarded when it cannot be written, and withheld when it
 * cannot be executed (screen.h). A page is trusted when it cannot change unseen: it is private, and either
 * not writable or guarded. Only trusted pages get jumps patched into them (patch.h). */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_PAGES_H
#define TE_EXEC_RUNTIME_TRANSLATE_PAGES_H

#include "exec/runtime/gate.h"
#include "exec/runtime/tree.h"

/* An address at which a block starts, or at which the runtime has put a jump. */
typedef struct te_patch_point {
  struct te_patch_point *next;
  uint64_t address;
  struct te_block *blocks[2]; /* that start here, by `follow` */
  uint64_t stands_for;        /* in padding: the instruction whose short jump leads here (detour.h) */
  uint32_t traps;             /* of an instruction here that is too short for a jump */
  uint8_t borrows;            /* the bytes of its jump that lie past the instruction (trampoline.h) */
  bool hemmed_in;             /* there was no room for its trampoline */
  uint8_t patched;            /* the bytes of the jump to blocks[0] that stands here, or 0 */
  uint8_t original[TE_JUMP_BYTES], jump[TE_JUMP_BYTES];
} te_patch_point;

typedef struct te_code_page {
  te_tree_node node;
  te_patch_point *points;
  uint8_t has_point[TE_PAGE_BYTES / 8]; /* a bit for each byte, since most searches find nothing */
  uint8_t *doubts;                      /* likewise, or NULL */
  uint32_t doubt_count, doubtful_entries;
  uint32_t point_count, points_kept; /* now, and after the stale ones were last looked for */
  bool trusted, guarded, withheld;
  bool stays;    /* cache.h */
  uint32_t heat; /* entries into its code since it last changed */
  uint32_t changes;
} te_code_page;

/* Counts changes to code and its protection, so that a fault which raced with one can be tried again. */
extern _Atomic uint64_t te_code_epoch;
extern _Atomic bool te_pages_were_guarded;

/* Whether generated code is withheld until it has been screened. */
static inline bool te_watches_code(void) {
  return !te_runtime.options.avx2_host;
}

static inline uint32_t te_withheld(uint32_t protection) {
  return (protection & ~(uint32_t)PROT_EXEC) | PROT_READ;
}

/* Whether the error code of a page fault is that of a write. */
static inline bool te_was_write(uint64_t error_code) {
  return error_code & 2;
}

static inline bool te_page_bit(const uint8_t *bits, uint64_t address) {
  return bits[address % TE_PAGE_BYTES / 8] >> address % 8 & 1;
}

static inline void te_flip_page_bit(uint8_t *bits, uint64_t address) {
  bits[address % TE_PAGE_BYTES / 8] ^= (uint8_t)(1U << address % 8);
}

/* What the program has asked for, and got. If `watched`, the kernel was asked to withhold it. */
void te_note_protection(uint64_t start, uint64_t end, uint32_t protection, bool watched);
void te_note_sharing(uint64_t start, uint64_t end, bool shared);

/* As the program has set it; 0 unless it is executable. */
uint32_t te_code_protection(uint64_t address);

/* Up to where it is the same as at `start`, and at most `end`. */
uint64_t te_code_run_end(uint64_t start, uint64_t end);

/* Of any of these addresses. */
bool te_has_code(uint64_t start, uint64_t end);
bool te_is_shared(uint64_t start, uint64_t end);

/* NULL if there is none and `create` is false. */
te_code_page *te_page_at(uint64_t address, bool create);
te_patch_point *te_patch_point_at(uint64_t address, bool create);

/* The first page at or after an address, or NULL. */
te_code_page *te_page_from(uint64_t address);

/* A point must have no blocks, and a page no points. `link` is what points to it. */
void te_patch_point_free(te_code_page *page, te_patch_point **link);
void te_page_free(te_code_page *page);

/* Notes an entry into the page's code, and returns whether the page is trusted now. */
bool te_page_warm(te_code_page *page, uint64_t stack_pointer);

/* Takes write access away if it can. True if the page cannot be written then. */
bool te_page_guard(te_code_page *page, uint64_t stack_pointer);
void te_page_withhold(te_code_page *page, bool withheld);
void te_page_drop_doubts(te_code_page *page);

/* The page may be about to change: gives write access back, and has it screened again. */
void te_page_distrust(te_code_page *page);

/* Round a change to the page's bytes. */
bool te_page_open(const te_code_page *page);
void te_page_close(const te_code_page *page);

#endif
