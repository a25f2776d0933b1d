/* Tells from a program's file whether the dynamic linker will load the runtime into it. */
#include "exec/shared/program.h"
#include "exec/shared/system.h"
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* Linux's own limits on "#!". */
enum { SCRIPT_LINE_BYTES = 256, SCRIPT_DEPTH = 5 };

static bool read_at(uint64_t file, void *into, uint64_t size, uint64_t offset) {
  return TE_SYSTEM(pread64, file, te_address(into), size, offset) == (int64_t)size;
}

/* The dynamic linker has no interpreter either, and can be run as a program. Unlike a static PIE it has a
 * name. */
static bool has_soname(uint64_t file, const Elf64_Phdr *dynamic) {
  Elf64_Dyn entry = {0};
  for (uint64_t at = 0; at < dynamic->p_filesz; at += sizeof entry) {
    if (!read_at(file, &entry, sizeof entry, dynamic->p_offset + at) || entry.d_tag == DT_NULL) break;
    if (entry.d_tag == DT_SONAME) return true;
  }
  return false;
}

static te_program_kind inspect_elf(uint64_t file, const Elf64_Ehdr *header) {
  if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64) return TE_PROGRAM_FOREIGN;
  if (header->e_type != ET_EXEC && header->e_type != ET_DYN) return TE_PROGRAM_USABLE;
  for (uint64_t i = 0; i < header->e_phnum; i++) {
    Elf64_Phdr segment = {0};
    if (!read_at(file, &segment, sizeof segment, header->e_phoff + i * sizeof segment))
      return TE_PROGRAM_USABLE;
    if (segment.p_type == PT_INTERP) return TE_PROGRAM_USABLE;
    if (segment.p_type == PT_DYNAMIC && has_soname(file, &segment)) return TE_PROGRAM_USABLE;
  }
  return TE_PROGRAM_STATIC;
}

static bool is_privileged(const char *path, mode_t mode) {
  return (mode & S_ISUID) || ((mode & S_ISGID) && (mode & S_IXGRP)) ||
         TE_SYSTEM(getxattr, te_address(path), te_address("security.capability")) > 0;
}

static te_program_kind inspect(const char *path, uint32_t depth) {
  struct stat status = {0};
  if (TE_SYSTEM(stat, te_address(path), te_address(&status)) != 0 || !S_ISREG(status.st_mode) ||
      TE_SYSTEM(access, te_address(path), X_OK) != 0)
    return TE_PROGRAM_USABLE;
  union {
    Elf64_Ehdr elf;
    char line[SCRIPT_LINE_BYTES + 1];
  } start = {.line = ""};
  te_program_kind kind = TE_PROGRAM_USABLE;
  const int64_t file = TE_SYSTEM(open, te_address(path), O_RDONLY | O_CLOEXEC);
  if (file >= 0) {
    TE_SYSTEM(read, (uint64_t)file, te_address(&start), SCRIPT_LINE_BYTES);
    if (memcmp(start.line, ELFMAG, SELFMAG) == 0) kind = inspect_elf((uint64_t)file, &start.elf);
    TE_SYSTEM(close, (uint64_t)file);
  }
  if (memcmp(start.line, "#!", 2) != 0)
    return is_privileged(path, status.st_mode) ? TE_PROGRAM_PRIVILEGED : kind;
  char *interpreter = start.line + 2 + strspn(start.line + 2, " \t");
  interpreter[strcspn(interpreter, " \t\n")] = '\0';
  return depth < SCRIPT_DEPTH ? inspect(interpreter, depth + 1) : TE_PROGRAM_USABLE;
}

te_program_kind te_inspect_program(const char *path) {
  return inspect(path, 0);
}
