/* The executables and libraries that are loaded. */
#include "exec/runtime/load/modules.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/linux/syscalls.h"
#include "exec/runtime/load/cpuid.h"
#include "exec/runtime/translate/cache.h"
#include <string.h>
#include <sys/mman.h>

static te_module *modules;

te_module *te_module_at(uint64_t address) {
  te_module *module = modules;
  while (module && (address < module->start || address >= module->end)) module = module->next;
  return module;
}

const Elf64_Phdr *te_module_segment(const te_module *module, uint32_t type) {
  for (uint32_t i = 0; i < module->segment_count; i++)
    if (module->segments[i].p_type == type) return &module->segments[i];
  return NULL;
}

te_code_search te_module_code(const te_module *module, const Elf64_Phdr *segment) {
  const Elf64_Phdr *frames = te_module_segment(module, PT_GNU_EH_FRAME);
  const uint8_t *start = te_pointer(module->bias + segment->p_vaddr);
  return (te_code_search){.start = start,
                          .end = start + segment->p_filesz,
                          .frames = frames ? te_pointer(module->bias + frames->p_vaddr) : NULL};
}

static const Elf64_Phdr *code_overlapping(const te_module *module, uint64_t start, uint64_t end) {
  for (uint32_t i = 0; i < module->segment_count; i++) {
    const Elf64_Phdr *segment = &module->segments[i];
    const uint64_t first = module->bias + segment->p_vaddr;
    if (te_is_code(segment) && start < first + segment->p_memsz && end > first) return segment;
  }
  return NULL;
}

bool te_module_protection(uint64_t address, uint32_t *protection) {
  const te_module *module = te_module_at(address);
  const Elf64_Phdr *segment = module ? code_overlapping(module, address, address + TE_PAGE_BYTES) : NULL;
  if (!segment || module->reprotected) return false;
  *protection = PROT_READ | PROT_EXEC | (segment->p_flags & PF_W ? PROT_WRITE : 0);
  return true;
}

void te_modules_changed(uint64_t start, uint64_t end, bool unmapped) {
  for (te_module **link = &modules; *link;) {
    te_module *module = *link;
    if (unmapped && start <= module->start && end >= module->end) {
      *link = module->next;
      continue;
    }
    if (start < module->end && end > module->start && code_overlapping(module, start, end))
      module->reprotected = true;
    link = &module->next;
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

/* The search reads the code as it was, so nothing is planted until it has ended. */
typedef struct found_site {
  struct found_site *next;
  te_sensitive site;
} found_site;

static void keep_site(void *context, const te_sensitive *site) {
  found_site **list = context, *found = te_allocate(sizeof *found);
  *found = (found_site){*list, *site};
  *list = found;
}

static bool asks_for_cpu(const found_site *list) {
  while (list && list->site.kind != TE_SENSITIVE_CPUID && list->site.kind != TE_SENSITIVE_XGETBV)
    list = list->next;
  return list;
}

static void intercept(te_module *module, const Elf64_Phdr *segment) {
  found_site *list = NULL;
  te_code_search search = te_module_code(module, segment);
  search.kinds = 1U << TE_SENSITIVE_SYSCALL;
  if (!module->is_system) search.kinds |= 1U << TE_SENSITIVE_CPUID | 1U << TE_SENSITIVE_XGETBV;
  if (te_runtime.host_has_amx) search.kinds |= 1U << TE_SENSITIVE_TILE_CONFIG;
  search.wants_syscall = te_syscall_is_wanted;
  search.context = &list;
  search.found = keep_site;
  te_search_code(&search);
  if (asks_for_cpu(list) && te_should_see_target(module)) module->sees_target = true;
  for (const found_site *found = list; found; found = found->next) {
    const te_sensitive *site = &found->site;
    /* Of the C library's calls with an unknown number only syscall() matters, and that one has a detour. */
    const bool needless =
        module->is_system && site->kind == TE_SENSITIVE_SYSCALL && !site->number_known && !site->detour;
    if (!needless) te_cache_plant(te_address(site->address), site->kind, te_address(site->detour));
  }
  for (const found_site *found = list; found; found = found->next)
    if (found->site.detour) te_cache_detour(te_address(found->site.detour));
}

te_module *te_module_add(const char *path, uint64_t bias, const Elf64_Phdr *segments, uint32_t count) {
  te_module *module = te_allocate(sizeof *module);
  *module = (te_module){.next = modules,
                        .path = te_keep_text(path),
                        .start = UINT64_MAX,
                        .bias = bias,
                        .segments =
                            memcpy(te_allocate(count * sizeof *segments), segments, count * sizeof *segments),
                        .segment_count = count};
  module->name = basename(module->path);
  module->is_system = strncmp(module->name, "libc.so.", 8) == 0 || strncmp(module->name, "ld-linux", 8) == 0;
  for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
    if (segment->p_type != PT_LOAD) continue;
    const uint64_t start = bias + segment->p_vaddr, end = start + segment->p_memsz;
    if (start < module->start) module->start = te_page_of(start);
    if (end > module->end) module->end = end;
  }
  modules = module;
  for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++)
    if (te_is_code(segment)) intercept(module, segment);
  return module;
}
