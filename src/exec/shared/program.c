/* Opens a program as execve would. */
#include "exec/shared/program.h"
#include "exec/shared/system.h"
#include "exec/shared/text.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_at(int32_t file, void *into, uint64_t size, uint64_t offset) {
  return TE_SYSTEM(pread64, (uint64_t)file, te_address(into), size, offset) == (int64_t)size;
}

bool te_read_elf_headers(int32_t file, te_elf_headers *headers) {
  Elf64_Ehdr *header = memset(&headers->file, 0, sizeof *header);
  return read_at(file, header, sizeof *header, 0) && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
         header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == EM_X86_64 &&
         (header->e_type == ET_EXEC || header->e_type == ET_DYN) &&
         header->e_phentsize == sizeof(Elf64_Phdr) && header->e_phnum > 0 &&
         header->e_phnum <= TE_MOST_SEGMENTS &&
         read_at(file, headers->segments, header->e_phnum * sizeof(Elf64_Phdr), header->e_phoff);
}

const Elf64_Phdr *te_elf_segment(const te_elf_headers *headers, uint32_t type) {
  for (uint32_t i = 0; i < headers->file.e_phnum; i++)
    if (headers->segments[i].p_type == type) return &headers->segments[i];
  return NULL;
}

bool te_read_interpreter(int32_t file, const te_elf_headers *headers, char path[TE_PATH_BYTES]) {
  const Elf64_Phdr *segment = te_elf_segment(headers, PT_INTERP);
  path[0] = '\0';
  return !segment ||
         (segment->p_filesz - 2 <= TE_PATH_BYTES - 2 &&
          read_at(file, path, segment->p_filesz, segment->p_offset) && !path[segment->p_filesz - 1]);
}

static te_program_kind judge_elf(te_runnable *program, const struct stat *status) {
  const int32_t file = program->file;
  struct stat linker = *status;
  te_elf_headers headers = {0};
  char interpreter[TE_PATH_BYTES] = "";
  if (!te_read_elf_headers(file, &headers))
    return headers.file.e_machine &&
                   (headers.file.e_machine != EM_X86_64 || headers.file.e_ident[EI_CLASS] != ELFCLASS64)
               ? TE_PROGRAM_FOREIGN
               : TE_PROGRAM_UNKNOWN;
  if (!te_read_interpreter(file, &headers, interpreter) ||
      (*interpreter && TE_SYSTEM(stat, te_address(interpreter), te_address(&linker)) != 0))
    return TE_PROGRAM_ABSENT;
  program->has_system_linker = te_is_file_at(&linker, "/lib64/ld-linux-x86-64.so.2");
  const bool privileged = (status->st_mode & S_ISUID) ||
                          ((status->st_mode & S_ISGID) && (status->st_mode & S_IXGRP)) ||
                          TE_SYSTEM(fgetxattr, (uint64_t)file, te_address("security.capability")) > 0;
  return privileged ? TE_PROGRAM_PRIVILEGED : TE_PROGRAM_LOADABLE;
}

/* All that follows the interpreter is one argument. Returns the interpreter. */
static const char *split_script_line(te_runnable *program, char *line) {
  char *end = line + strcspn(line, "\n");
  while (end[-1] == ' ' || end[-1] == '\t') end--;
  *end = '\0';
  char *interpreter = line + 2 + strspn(line + 2, " \t"), *rest = interpreter + strcspn(interpreter, " \t");
  if (*rest) program->words[program->word_count++] = rest + strspn(rest, " \t");
  *rest = '\0';
  return program->words[program->word_count++] = interpreter;
}

static te_program_kind open_file(te_runnable *program, int32_t directory, const char *path, uint32_t flags,
                                 uint32_t depth) {
  struct stat status = {0};
  const uint64_t at = (uint64_t)directory;
  if (TE_SYSTEM(newfstatat, at, te_address(path), te_address(&status), flags) != 0 ||
      !S_ISREG(status.st_mode) || TE_SYSTEM(faccessat, at, te_address(path), X_OK) != 0)
    return TE_PROGRAM_ABSENT;
  const int64_t opened = TE_SYSTEM(openat, at, te_address(path), O_RDONLY);
  if (opened < 0) return TE_PROGRAM_UNREADABLE;
  program->file = (int32_t)opened;
  char *line = memset(program->lines[depth], 0, sizeof *program->lines);
  TE_SYSTEM(pread64, (uint64_t)opened, te_address(line), TE_SCRIPT_LINE_BYTES);
  const te_program_kind kind =
      memcmp(line, ELFMAG, SELFMAG) == 0 ? judge_elf(program, &status) : TE_PROGRAM_UNKNOWN;
  if (kind != TE_PROGRAM_LOADABLE) TE_SYSTEM(close, (uint64_t)opened);
  if (memcmp(line, "#!", 2) != 0 || depth == TE_SCRIPT_DEPTH) return kind;
  return open_file(program, AT_FDCWD, split_script_line(program, line), 0, depth + 1);
}

/* A descriptor may have been opened with O_PATH, so its file is opened anew. */
void te_open_program(te_runnable *program, int32_t directory, const char *path, uint32_t flags) {
  char link[TE_DESCRIPTOR_PATH_BYTES];
  program->word_count = 0;
  if (*path || !(flags & AT_EMPTY_PATH)) {
    program->kind = open_file(program, directory, path, flags, 0);
  } else {
    program->kind = open_file(program, AT_FDCWD, te_descriptor_path(link, directory), 0, 0);
    if (program->kind == TE_PROGRAM_ABSENT) program->kind = TE_PROGRAM_UNKNOWN; /* there may be no /proc */
  }
}
