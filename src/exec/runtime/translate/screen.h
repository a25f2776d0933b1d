/* Screening: no code runs natively until its sensitive instructions have been planted. All of it needs the
 * lock.
 *
 * A module's code is searched when it is mapped. Generated code is mapped without the right to execute, and
 * each page is searched when it is first entered, and again after it has been written. A match that can be
 * neither confirmed nor ruled out is a doubt. A page with doubts stays without that right and runs
 * translated, until the instructions that really run have settled them. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_SCREEN_H
#define TE_EXEC_RUNTIME_TRANSLATE_SCREEN_H

#include "exec/code/search.h"
#include "exec/runtime/translate/patch.h"

/* `search` has the place of a copy of the code that lies at `address`. Returns the kinds that it may hold. */
te_sensitive_set te_screen_code(te_code_search *search, uint64_t address);

/* The program has tried to enter a page that is withheld. Afterwards it still is only if it has doubts. */
void te_screen_page(te_code_page *page, uint64_t stack_pointer);

/* Whether any byte of it lies in a page with doubts. */
bool te_is_in_doubt(const te_code_instruction *instruction);

/* The program is about to run this instruction, which settles the doubts within it. */
void te_screen_instruction(const te_code_instruction *instruction);

/* Lets the page run natively as it is. */
void te_give_up_doubts(te_code_page *page);

#endif
