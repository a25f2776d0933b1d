/* Finds the instructions in a module that must be intercepted but do not trap by themselves. */
#ifndef TE_EXEC_CODE_SEARCH_H
#define TE_EXEC_CODE_SEARCH_H

#include <stdbool.h>
#include <stdint.h>

enum {
  TE_JUMP_BYTES = 5,
  TE_LEAD_REACH = 12 /* the most instructions from a lead to its site */
};

typedef enum te_quiet_kind {
  TE_QUIET_NONE,
  TE_QUIET_CPUID,
  TE_QUIET_XGETBV,
  TE_QUIET_SYSCALL,
  TE_QUIET_TILE_CONFIG /* LDTILECFG, STTILECFG and TILERELEASE, on a host with AMX */
} te_quiet_kind;

typedef struct te_quiet_site {
  te_quiet_kind kind;
  const uint8_t *address;
  /* System calls only: */
  bool number_known;
  const uint8_t *lead; /* an instruction with room for a jump that runs straight on to this one, or NULL */
} te_quiet_site;

typedef struct te_search {
  const uint8_t *start, *end; /* an executable segment */
  const uint8_t *frames;      /* the module's .eh_frame_hdr as loaded, or NULL */
  uint32_t kinds;             /* a bit for each te_quiet_kind wanted */
  bool (*wants_syscall)(uint64_t number);
  void *context;
  void (*found)(void *context,
                const te_quiet_site *site); /* by rising address; it must not change the code */
} te_search;

void te_search_code(const te_search *search);

#endif
