/* From the sites of a session to files, lines and functions. */
#ifndef TE_EXEC_PARENT_PLACES_H
#define TE_EXEC_PARENT_PLACES_H

#include "exec/parent/debug_info.h"
#include "exec/shared/session.h"

typedef struct te_places te_places;

/* NULL when out of memory. */
te_places *te_places_create(const te_session *session);
void te_places_free(te_places *places);

/* Opens a module's file now, in case the program removes it. */
void te_places_open(te_places *places, uint32_t module);

/* An intrinsic is placed at its call. Without a line, the file is "MODULE+0xADDRESS". */
te_locator te_places_locator(te_places *places);

/* The path of a site's module; empty for generated code. */
const char *te_places_module(te_places *places, te_site site);

/* The name lasts until the next call of a function here. */
te_function te_places_function(te_places *places, te_site site);

/* The name and version of the compiler, as the debug information has it; otherwise empty. */
const char *te_places_compiler(te_places *places, te_site site);

#endif
