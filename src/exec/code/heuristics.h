/* Judgements about raw machine code that `exec` and `scan` must make alike. */
#ifndef TE_EXEC_CODE_HEURISTICS_H
#define TE_EXEC_CODE_HEURISTICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the code asks Linux for tile data. The call itself may be anywhere, so this looks for its two
 * arguments, ARCH_REQ_XCOMP_PERM and XFEATURE_XTILEDATA, as constants close together. */
bool te_requests_tile_permission(const uint8_t *code, size_t size);

/* The same, with the first of those constants at offset `at`. */
bool te_requests_permission_at(const uint8_t *code, size_t size, size_t at);

/* The first offset from `at` on where that constant or a tile instruction may start; `size` if there is none.
 */
size_t te_next_amx_candidate(const uint8_t *code, size_t size, size_t at);

/* Whether a file of this name is one that reads CPUID on behalf of AMX code elsewhere, and so has none of its
 * own. */
bool te_detects_for_others(const char *name);

/* The length of an instruction with a three-byte VEX or an EVEX prefix, worked out from its form alone: for
 * one that is newer than the decoder. 0 if the bytes do not have that form. */
uint32_t te_vector_encoding_length(const uint8_t *bytes, size_t size);

#endif
