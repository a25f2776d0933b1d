/* From the sites of a session to files, lines and functions. */
#ifndef TE_EXEC_PARENT_SYMBOLIZER_H
#define TE_EXEC_PARENT_SYMBOLIZER_H

#include "exec/parent/debug_info.h"
#include "exec/parent/generated/kernels.h"

typedef struct te_symbolizer te_symbolizer;

/* NULL when out of memory. */
te_symbolizer *te_symbolizer_create(const te_session *session);
void te_symbolizer_free(te_symbolizer *symbolizer);

/* Opens a module's file now, in case the program removes it. */
void te_symbolizer_open(te_symbolizer *symbolizer, uint32_t module);

te_generated *te_symbolizer_generated(te_symbolizer *symbolizer);

/* An intrinsic is placed at its call. Without a line, the file is "MODULE+0xADDRESS". */
te_locator te_symbolizer_locator(te_symbolizer *symbolizer);

/* The path of a site's module; empty for generated code. */
const char *te_symbolizer_module(te_symbolizer *symbolizer, te_site site);

/* That of a site's module, or NULL. */
te_debug_info *te_symbolizer_info(te_symbolizer *symbolizer, te_site site);

/* The names last until the next call of a function here. */
te_code_place te_symbolizer_place(te_symbolizer *symbolizer, te_site site);

#endif
