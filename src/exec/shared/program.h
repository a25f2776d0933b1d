/* Opens a program as execve would. Nothing here allocates
 * or sets errno. */
#ifndef TE_EXEC_SHARED_PROGRAM_H
#define TE_EXEC_SHARED_PROGRAM_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TE_LOADER_NAME "tileemu-loader"

typedef enum te_program_kind {
  TE_PROGRAM_LOADABLE,
  TE_PROGRAM_ABSENT,     /* execve will fail, and say why */
  TE_PROGRAM_UNKNOWN,    /* execve will fail, unless binfmt_misc knows the format */
  TE_PROGRAM_PRIVILEGED, /* setuid, setgid or with file capabilities */
  TE_PROGRAM_UNREADABLE,
  TE_PROGRAM_FOREIGN /* not for x86-64 */
} te_program_kind;

/* Linux's own limits. */
enum { TE_SCRIPT_LINE_BYTES = 256, TE_SCRIPT_DEPTH = 5, TE_PATH_BYTES = 4096, TE_MOST_SEGMENTS = 128 };

typedef struct te_elf_headers {
  Elf64_Ehdr file;
  Elf64_Phdr segments[TE_MOST_SEGMENTS];
} te_elf_headers;

/* False unless it is an x86-64 executable or library. */
bool te_read_elf_headers(int32_t file, te_elf_headers *headers);

/* The first segment of a type, or NULL. */
const Elf64_Phdr *te_elf_segment(const te_elf_headers *headers, uint32_t type);

/* Makes `path` empty if there is none. False if it cannot be read. */
bool te_read_interpreter(int32_t file, const te_elf_headers *headers, char path[TE_PATH_BYTES]);

/* A script stands for its interpreter. */
typedef struct te_runnable {
  te_program_kind kind;
  int32_t file;           /* open only if it is loadable, and then not closed on exec */
  bool has_system_linker; /* it is linked with the system's glibc, or is that dynamic linker */
  uint32_t word_count;
  const char *words[2 * TE_SCRIPT_DEPTH]; /* what "#!" lines put before the script's name, the last first */
  char lines[TE_SCRIPT_DEPTH + 1][TE_SCRIPT_LINE_BYTES + 1];
} te_runnable;

/* The arguments are those of execveat. */
void te_open_program(te_runnable *program, int32_t directory, const char *path, uint32_t flags);

#endif
