/* Finds a module's sensitive instructions: those that must be intercepted but do not trap by themselves.
 *
 * SYSCALL is too short for a jump, and a trap at each would be slow. So the search also finds its detour: an
 * earlier instruction with room for a jump, from which the code runs straight on to it. */
#ifndef TE_EXEC_CODE_SEARCH_H
#define TE_EXEC_CODE_SEARCH_H

#include <stdbool.h>
#include <stdint.h>

enum {
  TE_JUMP_BYTES = 5,
  TE_DETOUR_REACH = 12 /* the most instructions from a detour to its system call */
};

typedef enum te_sensitive_kind {
  TE_SENSITIVE_NONE,
  TE_SENSITIVE_CPUID,
  TE_SENSITIVE_XGETBV,
  TE_SENSITIVE_SYSCALL,
  TE_SENSITIVE_TILE_CONFIG /* LDTILECFG, STTILECFG and TILERELEASE, on a host with AMX */
} te_sensitive_kind;

typedef struct te_sensitive {
  te_sensitive_kind kind;
  const uint8_t *address;
  /* System calls only: */
  bool number_known;
  const uint8_t *detour; /* or NULL */
} te_sensitive;

typedef struct te_code_search {
  const uint8_t *start, *end; /* an executable segment */
  const uint8_t *frames;      /* the module's .eh_frame_hdr as loaded, or NULL */
  uint32_t kinds;             /* a bit for each te_sensitive_kind wanted */
  bool (*wants_syscall)(uint64_t number);
  void *context;
  void (*found)(void *context, const te_sensitive *site); /* by rising address; it must not change the code */
} te_code_search;

void te_search_code(const te_code_search *search);

/* Whether the segment has a tile instruction or asks Linux for tile data. Only its place is needed. */
bool te_uses_amx(const te_code_search *search);

#endif
