/* Maps a program or its interpreter, as Linux's ELF loader does. It needs the lock, and a failure is fatal.
 */
#ifndef TE_EXEC_RUNTIME_LOAD_IMAGE_H
#define TE_EXEC_RUNTIME_LOAD_IMAGE_H

#include "exec/shared/program.h"

typedef struct te_loaded_file {
  uint64_t bias, entry;
  uint64_t start, end;
  uint64_t segments, segment_count; /* its program headers, in memory */
  bool has_thread_locals, wants_executable_stack;
  bool is_linker;
} te_loaded_file;

/* It closes the file, and gives the path of the interpreter, which is empty if there is none. `interpreter`
 * has TE_PATH_BYTES, or is NULL for an interpreter itself. */
void te_load_image(te_loaded_file *image, int32_t file, const char *path, char *interpreter);

void te_load_interpreter(te_loaded_file *image, const char *path);

#endif
