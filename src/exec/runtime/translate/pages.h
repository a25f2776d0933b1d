/* The pages of the program's code that have been translated or changed. All of it needs the lock.
 *
 * A page is trusted when it cannot change unseen: it is private, and either not writable or guarded, which
 * means that the runtime has taken write access away. Only trusted pages get jumps patched into them. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_PAGES_H
#define TE_EXEC_RUNTIME_TRANSLATE_PAGES_H

#include "exec/code/search.h"
#include "exec/runtime/gate.h"

/* An address at which a block starts, or at which the runtime has changed the program's code. */
typedef struct te_patch_point {
  struct te_patch_point *next;
  uint64_t address;
  struct te_block *blocks[2]; /* that start here, by `follow` */
  te_sensitive_kind planted;  /* a UD2 stands in place of such an instruction */
  uint64_t detour;            /* of a planted system call (search.h), or 0 */
  bool is_detour;
  bool jumps;     /* a jump to blocks[0] stands here, over any UD2 */
  bool borrows;   /* that jump ends in the first byte of the next instruction (trampoline.h) */
  bool hemmed_in; /* there was no room for its trampoline */
  uint8_t original[TE_JUMP_BYTES], jump[TE_JUMP_BYTES];
} te_patch_point;

typedef struct te_code_page {
  uint64_t address;
  te_patch_point *points;
  uint8_t has_point[TE_PAGE_BYTES / 8]; /* a bit for each byte, since most searches find nothing */
  bool known;                           /* `protection` and `shared` are current */
  bool shared, trusted, guarded;
  uint32_t protection; /* as the program set it */
  uint32_t heat;       /* entries into its code since it last changed */
  uint32_t changes;
} te_code_page;

/* Counts changes to code and its protection, so that a fault which raced with one can be tried again. */
extern _Atomic uint64_t te_code_epoch;
extern _Atomic bool te_pages_were_guarded;

/* NULL if there is none and `create` is false. */
te_code_page *te_page_at(uint64_t address, bool create);
te_patch_point *te_patch_point_at(uint64_t address, bool create);

/* The first page at or after an address, or NULL. */
te_code_page *te_page_from(uint64_t address);

/* Notes an entry into the page's code, and returns whether the page is trusted now. */
bool te_page_warm(te_code_page *page, uint64_t stack_pointer);

/* The page may be about to change: gives write access back. */
void te_page_distrust(te_code_page *page);

/* The program's own bytes, without the runtime's patches. Returns how many could be read. */
size_t te_read_code(uint64_t address, uint8_t *into, size_t size);

/* Other threads may be running the instruction that these change. Failure leaves it as it was. */
void te_patch_trap(te_patch_point *point, te_sensitive_kind kind);
void te_patch_jump(te_patch_point *point, const uint8_t *destination);
void te_patch_short_jump(te_patch_point *point, const uint8_t *destination); /* over four bytes */
void te_unpatch_jump(te_patch_point *point);

/* Call before a second thread starts, while that is still cheap. */
void te_pages_expect_threads(void);

#endif
