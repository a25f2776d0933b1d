/* The executables and libraries that are mapped. */
#include "exec/runtime/load/modules.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/cpu/view.h"
#include "exec/runtime/linux/paths.h"
#include "exec/runtime/translate/cache.h"
#include "exec/runtime/translate/screen.h"
#include <sys/stat.h>

static te_module *modules;

te_module *te_module_at(uint64_t address) {
  te_module *module = modules;
  while (module && (address < module->start || address >= module->end)) module = module->next;
  return module;
}

void te_modules_unmapped(uint64_t start, uint64_t end) {
  for (te_module **link = &modules; *link;) {
    if (start <= (*link)->start && end >= (*link)->end) {
      te_unwatch_module(*link);
      *link = (*link)->next;
    } else {
      link = &(*link)->next;
    }
  }
}

te_site te_site_at(uint64_t address) {
  te_module *module = te_module_at(address);
  if (module && !module->has_number) {
    module->number = te_channel_module(module->path);
    module->has_number = true;
  }
  return module && module->number ? te_site_of(module->number, address - module->bias)
                                  : te_site_address(address);
}

const te_module *te_find_module(uint64_t address) {
  te_lock();
  const te_module *module = te_module_at(address);
  te_unlock();
  return module;
}

te_site te_find_site(uint64_t address) {
  te_lock();
  const te_site site = te_site_at(address);
  te_unlock();
  return site;
}

static bool is_system(const char *name) {
  static const char *const names[] = {"libc.so", "libc-2.", "ld-linux", "ld-2.", "ld-musl"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (te_starts_with(name, names[i])) return true;
  return false;
}

/* One that it overlaps has been unmapped piece by piece. */
static void drop_overlapped(const te_module *added) {
  for (const te_module *old = modules; old; old = old->next) {
    if (old->start >= added->end || old->end <= added->start) continue;
    te_modules_unmapped(old->start, old->end);
    te_cache_forget(old->start > added->start ? old->start : added->start,
                    old->end < added->end ? old->end : added->end);
  }
}

/* Go's linker leaves its build id in a note. */
static bool has_go_note(const te_elf_headers *headers, const uint8_t *image, uint64_t size) {
  for (const Elf64_Phdr *segment = headers->segments; segment < headers->segments + headers->file.e_phnum;
       segment++) {
    if (segment->p_type != PT_NOTE || segment->p_offset > size ||
        segment->p_filesz > size - segment->p_offset)
      continue;
    for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) + sizeof "Go" <= segment->p_filesz;) {
      Elf64_Nhdr note;
      memcpy(&note, image + segment->p_offset + at, sizeof note);
      at += sizeof note;
      if (memcmp(image + segment->p_offset + at, "Go", sizeof "Go") == 0) return true;
      at += (note.n_namesz + UINT64_C(3)) / 4 * 4 + (note.n_descsz + UINT64_C(3)) / 4 * 4;
    }
  }
  return false;
}

static te_module *record(const te_elf_headers *headers, uint64_t bias, const char *path) {
  te_module found = {.start = UINT64_MAX, .bias = bias};
  for (const Elf64_Phdr *segment = headers->segments; segment < headers->segments + headers->file.e_phnum;
       segment++) {
    if (segment->p_type != PT_LOAD) continue;
    const uint64_t start = bias + segment->p_vaddr, end = start + segment->p_memsz;
    if (start < found.start) found.start = te_page_of(start);
    if (end > found.end) found.end = end;
  }
  te_module *module = te_module_at(found.start);
  if (module && module->bias == bias && strcmp(module->path, path) == 0) return module; /* a second segment */
  drop_overlapped(&found);
  found.next = modules;
  found.path = te_keep_text(path);
  found.name = basename(found.path);
  found.is_system = is_system(found.name);
  modules = module = te_allocate(sizeof *module);
  *module = found;
  return module;
}

static const Elf64_Phdr *code_at(const te_elf_headers *headers, uint64_t offset, uint64_t file_size) {
  for (const Elf64_Phdr *segment = headers->segments; segment < headers->segments + headers->file.e_phnum;
       segment++)
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && te_page_of(segment->p_offset) == offset &&
        segment->p_offset <= file_size && segment->p_filesz <= file_size - segment->p_offset)
      return segment;
  return NULL;
}

/* The search reads an image of the whole file, since the unwind table may not be mapped yet. */
bool te_module_add(const te_code_mapping *mapping) {
  static te_elf_headers headers;
  struct stat status = {0};
  if (TE_SYSTEM(fstat, (uint64_t)mapping->file, te_address(&status)) != 0 ||
      !te_read_elf_headers(mapping->file, &headers))
    return false;
  const uint64_t size = (uint64_t)status.st_size;
  const Elf64_Phdr *code = code_at(&headers, mapping->offset, size),
                   *table = te_elf_segment(&headers, PT_GNU_EH_FRAME);
  if (!code || code->p_filesz + code->p_offset - mapping->offset > mapping->end - mapping->start)
    return false;
  const int64_t mapped = TE_SYSTEM(mmap, 0, size, PROT_READ, MAP_PRIVATE, (uint64_t)mapping->file);
  if (te_system_failed(mapped)) return false;
  const uint8_t *image = te_pointer((uint64_t)mapped);
  te_code_search search = {.start = image + code->p_offset, .end = image + code->p_offset + code->p_filesz};
  const uint64_t room_size = table ? 0 : te_most_frames(image, size) * sizeof(te_frame_entry);
  te_frame_entry *room = room_size ? te_map_pages(room_size) : NULL;
  search.frames =
      table ? te_read_frame_index(image, size, code, table) : te_make_frame_index(image, size, code, room);
  te_module *module = record(&headers, mapping->start - te_page_of(code->p_vaddr),
                             te_name_of_file(mapping->file, mapping->name));
  module->is_go = has_go_note(&headers, image, size);
  te_watch_module(module, mapping->start, mapping->end);
  const te_sensitive_set found = te_screen_code(&search, module->bias + code->p_vaddr);
  if (found & (TE_SENSITIVE(CPUID) | TE_SENSITIVE(XGETBV)) && !module->is_system &&
      te_should_see_target(module, &search))
    module->sees_target = true;
  if (room) TE_SYSTEM(munmap, te_address(room), room_size);
  TE_SYSTEM(munmap, (uint64_t)mapped, size);
  return true;
}
