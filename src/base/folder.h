/* Temporary folders. */
#ifndef TE_BASE_FOLDER_H
#define TE_BASE_FOLDER_H

#include "base/error.h"

/* The absolute path of a new one in TMPDIR, which only this user can enter; or NULL. */
char *te_make_folder(te_error *error);

/* Removes it with all that it holds, and frees the path, which may be NULL. */
void te_remove_folder(char *path);

#endif
