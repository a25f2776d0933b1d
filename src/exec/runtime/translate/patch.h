/* Changes the program's code while other threads may be running it. All of it needs the lock. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_PATCH_H
#define TE_EXEC_RUNTIME_TRANSLATE_PATCH_H

#include "exec/runtime/translate/pages.h"

enum { TE_SHORTEST_PATCHED = 3 };

/* The program's own bytes, without the runtime's jumps. Returns how many could be read. */
size_t te_read_code(uint64_t address, uint8_t *into, size_t size);

/* A failure of any of these leaves the code as it was. */
bool te_write_code(uint64_t address, const uint8_t *bytes, size_t size);
void te_patch_jump(te_patch_point *point, const uint8_t *destination);
void te_patch_short_jump(te_patch_point *point, uint32_t length,
                         const uint8_t *destination); /* over 3 or 4 bytes */
void te_patch_hop(te_patch_point *point, uint64_t padding, const uint8_t *destination); /* over two */
void te_unpatch_jump(te_patch_point *point);

/* Call before a second thread starts, while that is still cheap. */
void te_expect_threads(void);
bool te_has_threads(void);

#endif
