/* A module's symbols and DWARF. */
#include "exec/parent/debug_info.h"
#include "config.h"
#include <stdlib.h>

#ifdef HAVE_DW

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

struct te_debug_info {
  Dwfl *session;
  Dwfl_Module *module;
};

te_debug_info *te_debug_info_open(const char *path) {
  static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                           .section_address = dwfl_offline_section_address};
  te_debug_info *info = calloc(1, sizeof *info);
  if (info) info->session = dwfl_begin(&callbacks);
  if (info && info->session) {
    info->module = dwfl_report_elf(info->session, path, path, -1, 0, true);
    dwfl_report_end(info->session, NULL, NULL);
    if (info->module) return info;
  }
  te_debug_info_close(info);
  return NULL;
}

void te_debug_info_close(te_debug_info *info) {
  if (info) dwfl_end(info->session);
  free(info);
}

/* Clang writes no index of addresses, so the units may have to be searched. */
static Dwarf_Die *unit_at(const te_debug_info *info, uint64_t address, Dwarf_Addr *bias) {
  Dwarf_Die *unit = dwfl_module_addrdie(info->module, address, bias);
  if (unit && dwarf_haspc(unit, address - *bias) > 0) return unit;
  unit = NULL;
  while ((unit = dwfl_module_nextcu(info->module, unit, bias)))
    if (dwarf_haspc(unit, address - *bias) > 0) break;
  return unit;
}

static const char *text_of(Dwarf_Die *entry, uint32_t name) {
  Dwarf_Attribute attribute;
  const char *text = dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
  return text ? text : "";
}

static bool number_of(Dwarf_Die *entry, uint32_t name, Dwarf_Word *value) {
  Dwarf_Attribute attribute;
  return dwarf_formudata(dwarf_attr(entry, name, &attribute), value) == 0;
}

static void move_to_call(Dwarf_Die *unit, Dwarf_Die *inlined, te_location *location) {
  Dwarf_Files *files;
  Dwarf_Word file, line;
  if (!number_of(inlined, DW_AT_call_file, &file) || !number_of(inlined, DW_AT_call_line, &line)) return;
  const char *name =
      dwarf_getsrcfiles(unit, &files, NULL) == 0 ? dwarf_filesrc(files, file, NULL, NULL) : NULL;
  if (!name) return;
  location->file = name;
  location->line = (uint32_t)line;
}

static bool is_intrinsic(const char *function) {
  return strncmp(function, "_tile_", 6) == 0 || strncmp(function, "__tile_", 7) == 0;
}

/* Finds the innermost function round an address that is not an intrinsic. An intrinsic that it has inlined
 * there moves the line to that call. Functions can lie within namespaces and classes, which have no
 * addresses. */
static bool descend(Dwarf_Die *unit, Dwarf_Die *scope, uint64_t address, te_location *location) {
  Dwarf_Die child;
  for (int more = dwarf_child(scope, &child); more == 0; more = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_namespace && descend(unit, &child, address, location)) return true;
    if (dwarf_haspc(&child, address) <= 0) continue;
    const char *name =
        tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ? text_of(&child, DW_AT_name) : "";
    if (tag == DW_TAG_inlined_subroutine && is_intrinsic(name)) {
      move_to_call(unit, &child, location);
      return true;
    }
    const char *outer = location->function;
    if (*name) location->function = name;
    descend(unit, &child, address, location);
    if (tag == DW_TAG_inlined_subroutine && strstr(location->file, "/include/c++/")) {
      move_to_call(unit, &child, location); /* a std::vector is allocated where it is declared */
      location->function = outer;
    }
    return true;
  }
  return false;
}

/* A file in the directory of the compilation is shown as the compiler was given it. */
static const char *as_compiled(Dwarf_Die *unit, const char *file) {
  const char *directory = text_of(unit, DW_AT_comp_dir);
  const size_t length = strlen(directory);
  const bool inside = length && strncmp(file, directory, length) == 0 && file[length] == '/';
  return inside && text_of(unit, DW_AT_name)[0] != '/' ? file + length + 1 : file;
}

te_location te_debug_info_locate(te_debug_info *info, uint64_t address) {
  te_location location = {"", "", 0};
  if (!info) return location;
  const char *symbol = dwfl_module_addrname(info->module, address);
  if (symbol) location.function = symbol;
  Dwarf_Addr bias = 0;
  Dwarf_Die *unit = unit_at(info, address, &bias);
  if (!unit) return location;
  Dwarf_Line *line = dwarf_getsrc_die(unit, address - bias);
  const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
  int number = 0;
  if (file && dwarf_lineno(line, &number) == 0) {
    location.file = file;
    location.line = (uint32_t)number;
  }
  descend(unit, unit, address - bias, &location);
  location.file = as_compiled(unit, location.file);
  return location;
}

const char *te_debug_info_compiler(te_debug_info *info, uint64_t address) {
  Dwarf_Addr bias = 0;
  Dwarf_Die *unit = info ? unit_at(info, address, &bias) : NULL;
  return unit ? text_of(unit, DW_AT_producer) : "";
}

#else

te_debug_info *te_debug_info_open(const char *path) {
  (void)path;
  return NULL;
}

void te_debug_info_close(te_debug_info *info) {
  free(info);
}

te_location te_debug_info_locate(te_debug_info *info, uint64_t address) {
  (void)info, (void)address;
  return (te_location){"", "", 0};
}

const char *te_debug_info_compiler(te_debug_info *info, uint64_t address) {
  (void)info, (void)address;
  return "";
}

#endif
