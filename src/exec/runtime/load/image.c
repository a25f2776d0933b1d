/* Maps a program or its interpreter, as Linux's ELF loader does. */
#include "exec/runtime/load/image.h"
#include "exec/runtime/linux/memory.h"
#include "exec/runtime/load/modules.h"
#include <fcntl.h>
#include <sys/stat.h>

/* Left free between the program and the loader, for the program's translated code. */
enum { ROOM_BELOW_LOADER = 64 << 20 };

static _Noreturn void fail(const char *path, const char *reason) {
  char text[TE_SESSION_PATH];
  stpcpy(stpcpy(stpncpy(text, path, strnlen(path, TE_SESSION_PATH / 2)), ": cannot be loaded: "), reason);
  te_fatal(0, text);
}

static uint32_t protection_of(const Elf64_Phdr *segment) {
  return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
         (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

/* A program that can move goes where Linux would put it, near the loader, since sanitizers expect it there.
 * Its interpreter goes among the libraries. Returns false if there is no room. */
static bool reserve(te_loaded_file *image, const te_elf_headers *headers, bool is_program) {
  uint64_t first = UINT64_MAX, end = 0, alignment = TE_PAGE_BYTES;
  for (const Elf64_Phdr *segment = headers->segments; segment < headers->segments + headers->file.e_phnum;
       segment++) {
    if (segment->p_type != PT_LOAD) continue;
    if (segment->p_vaddr < first) first = te_page_of(segment->p_vaddr);
    if (segment->p_vaddr + segment->p_memsz > end) end = te_page_after(segment->p_vaddr + segment->p_memsz);
    if (segment->p_align > alignment && !(segment->p_align & (segment->p_align - 1)))
      alignment = segment->p_align;
  }
  const uint64_t size = end - first,
                 wanted = (te_address(te_own_code_start) - ROOM_BELOW_LOADER - size) & -alignment;
  const bool fixed = headers->file.e_type == ET_EXEC;
  image->start = te_address(te_map_memory(fixed ? first : is_program ? wanted : 0, size, PROT_NONE));
  if (!image->start && !fixed) image->start = te_address(te_map_memory(0, size, PROT_NONE));
  image->bias = image->start - first;
  image->end = image->start + size;
  return first < end && image->start && (!fixed || image->bias == 0);
}

static bool map(uint64_t start, uint64_t end, uint32_t protection, int32_t file, uint64_t offset,
                const char *path) {
  const uint64_t arguments[6] = {start,          end - start,
                                 protection,     MAP_PRIVATE | MAP_FIXED | (file < 0 ? MAP_ANONYMOUS : 0),
                                 (uint64_t)file, offset};
  return start >= end || !te_system_failed(te_map_for_program(arguments, path));
}

static bool map_segment(const te_loaded_file *image, const Elf64_Phdr *segment, int32_t file,
                        const char *path) {
  const uint64_t start = image->bias + segment->p_vaddr, data_end = start + segment->p_filesz;
  const uint64_t zeros = segment->p_filesz ? te_page_after(data_end) : te_page_of(start);
  if (!map(te_page_of(start), zeros, protection_of(segment), file, segment->p_offset - start % TE_PAGE_BYTES,
           path))
    return false;
  if (segment->p_memsz <= segment->p_filesz) return true;
  if (segment->p_filesz && (segment->p_flags & PF_W)) memset(te_pointer(data_end), 0, zeros - data_end);
  return map(zeros, te_page_after(start + segment->p_memsz), protection_of(segment), -1, 0, path);
}

void te_load_image(te_loaded_file *image, int32_t file, const char *path, char *interpreter) {
  te_elf_headers headers;
  struct stat status = {0};
  *image = (te_loaded_file){0};
  TE_SYSTEM(fstat, (uint64_t)file, te_address(&status));
  if (!te_read_elf_headers(file, &headers) ||
      (interpreter && !te_read_interpreter(file, &headers, interpreter)))
    fail(path, "it cannot be read as an x86-64 ELF file");
  if (!reserve(image, &headers, interpreter != NULL))
    fail(path, "there is no room at the addresses that it needs");
  for (const Elf64_Phdr *segment = headers.segments; segment < headers.segments + headers.file.e_phnum;
       segment++) {
    if (segment->p_type == PT_GNU_STACK) image->wants_executable_stack = segment->p_flags & PF_X;
    if (segment->p_type != PT_LOAD) continue;
    if (segment->p_filesz > segment->p_memsz ||
        (segment->p_filesz && segment->p_offset + segment->p_filesz > (uint64_t)status.st_size))
      fail(path, "a segment runs past the end of the file");
    if (!map_segment(image, segment, file, path)) fail(path, "a segment cannot be mapped");
    if (headers.file.e_phoff - segment->p_offset < segment->p_filesz)
      image->segments = image->bias + segment->p_vaddr + headers.file.e_phoff - segment->p_offset;
  }
  TE_SYSTEM(close, (uint64_t)file);
  image->entry = image->bias + headers.file.e_entry;
  image->segment_count = headers.file.e_phnum;
  image->has_thread_locals = te_elf_segment(&headers, PT_TLS) != NULL;
  const te_module *module = te_module_at(image->entry);
  image->is_linker = module && module->is_system;
}

void te_load_interpreter(te_loaded_file *image, const char *path) {
  te_load_image(image, (int32_t)TE_SYSTEM(open, te_address(path), O_RDONLY), path, NULL);
}
