/* The names of the generated kernels of a session. */
#ifndef TE_EXEC_PARENT_GENERATED_KERNELS_H
#define TE_EXEC_PARENT_GENERATED_KERNELS_H

#include "exec/shared/session.h"

typedef struct te_generated te_generated;

/* Call before the program starts. NULL when out of memory. */
te_generated *te_generated_create(void);
void te_generated_free(te_generated *generated);

/* For a TE_MESSAGE_KERNEL or TE_MESSAGE_JITDUMP. A kernel's name is looked for at once, since other code may
 * take its address later. */
void te_generated_note(te_generated *generated, const te_message *message);

/* Looks again for those that had no name: a generator may write its file late. */
void te_generated_look_again(te_generated *generated);

/* All is empty for a site in no numbered kernel. The names last until the next call of a function here. */
te_location te_generated_place(const te_generated *generated, te_site site);

#endif
