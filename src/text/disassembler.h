/* Records as a text trace that assembles to the same results. */
#ifndef TE_TEXT_DISASSEMBLER_H
#define TE_TEXT_DISASSEMBLER_H

#include "results/sites.h"
#include "trace/guest.h"
#include <stdio.h>

/* All zero, but for `out`, `with_loc` and guest.limit, is the start. */
typedef struct te_disassembler {
  FILE *out;
  bool with_loc;  /* sites as .loc directives, not as comments */
  te_guest guest; /* only the bounds of the buffers */
  te_sites sites;
  te_site site; /* of the last .loc */
  te_machine_record machine;
  bool target_printed, list_open;
} te_disassembler;

/* The error has no place. The caller checks `out` for write errors. */
bool te_disassemble(te_disassembler *disassembler, const te_record *record, te_error *error);
void te_disassembler_free(te_disassembler *disassembler);

#endif
