/* A module's symbols and DWARF. */
#include "exec/parent/debug_info.h"
#include "base/hash.h"
#include "config.h"
#include <stdlib.h>
#include <string.h>

bool te_is_cxx_header(const char *file) {
  return strstr(file, "/include/c++/") != NULL;
}

static const te_code_place unknown = {{"", "", 0}, "", 0, ""};

#ifdef HAVE_DW

#include "base/map.h"
#include "exec/parent/debug_entries.h"
#include "text/demangle.h"

struct te_debug_info {
  Dwfl *session;
  Dwfl_Module *module;
  char *demangled; /* the latest name */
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
  if (!info) return;
  dwfl_end(info->session);
  free(info->demangled);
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

/* GCC describes a lambda or an OpenMP region within the function that it is written in, though its code lies
 * elsewhere. Looking there means reading most of the unit, so it is the second try. */
typedef enum search { NAMESPACES, EVERYWHERE } search;

static bool looks_within(search where, int tag) {
  return tag == DW_TAG_namespace ||
         (where == EVERYWHERE && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                                  tag == DW_TAG_structure_type || tag == DW_TAG_class_type));
}

typedef struct place {
  te_location location;
  Dwarf_Die function; /* the entry that gave location.function, or all zero */
} place;

/* Finds the innermost function round an address that is not an intrinsic. An intrinsic that it has inlined
 * there moves the line to that call. */
static bool descend(Dwarf_Die *unit, Dwarf_Die *scope, search where, uint64_t address, place *found) {
  te_location *location = &found->location;
  Dwarf_Die child;
  for (int more = dwarf_child(scope, &child); more == 0; more = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if (dwarf_haspc(&child, address) <= 0) {
      if (looks_within(where, tag) && descend(unit, &child, where, address, found)) return true;
      continue;
    }
    const char *name =
        tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ? text_of(&child, DW_AT_name) : "";
    if (tag == DW_TAG_inlined_subroutine && is_intrinsic(name)) {
      move_to_call(unit, &child, location);
      return true;
    }
    const place outer = *found;
    if (*name) {
      location->function = name;
      found->function = child;
    }
    descend(unit, &child, where, address, found);
    if (tag == DW_TAG_inlined_subroutine && te_is_cxx_header(location->file)) {
      move_to_call(unit, &child, location); /* a std::vector is allocated where it is declared */
      location->function = outer.location.function;
      found->function = outer.function;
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

/* With -gsplit-dwarf, the module's unit has only the lines. The rest is in a .dwo file. */
static Dwarf_Die entries_of(Dwarf_Die *unit) {
  uint8_t type;
  Dwarf_Die split;
  const bool found = dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
                     type == DW_UT_skeleton && split.addr;
  return found ? split : *unit;
}

static bool find_function(Dwarf_Die *scope, search where, uint64_t address, Dwarf_Die *function) {
  Dwarf_Die child;
  for (int more = dwarf_child(scope, &child); more == 0; more = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram && dwarf_haspc(&child, address) > 0) {
      *function = child;
      return true;
    }
    if (looks_within(where, tag) && find_function(&child, where, address, function)) return true;
  }
  return false;
}

bool te_debug_function(const te_debug_info *info, uint64_t address, Dwarf_Die *function, Dwarf_Addr *bias) {
  Dwarf_Die *unit = unit_at(info, address, bias);
  if (!unit) return false;
  Dwarf_Die entries = entries_of(unit);
  return find_function(&entries, NAMESPACES, address - *bias, function) ||
         find_function(&entries, EVERYWHERE, address - *bias, function);
}

Dwfl_Module *te_debug_module(const te_debug_info *info) {
  return info->module;
}

static const char *demangled(te_debug_info *info, const char *symbol, const char *otherwise) {
  char *name = symbol ? te_demangle_cxx(symbol) : NULL;
  if (!name) return otherwise;
  free(info->demangled);
  return info->demangled = name;
}

/* The copies of a header's function in several units are one function. GCC gives a lambda no line, but all
 * its copies share the entry that has its name. */
static uint64_t definition_of(place *found) {
  int line = 0, column = 0;
  Dwarf_Attribute name;
  if (dwarf_decl_line(&found->function, &line) != 0)
    return dwarf_attr_integrate(&found->function, DW_AT_name, &name) ? (uintptr_t)name.valp : 0;
  dwarf_decl_column(&found->function, &column);
  const char *file = basename(found->location.file);
  return te_hash_bytes(0, file, strlen(file)) + ((uint64_t)line << 32 | (uint32_t)column);
}

te_code_place te_debug_info_at(te_debug_info *info, uint64_t address) {
  if (!info) return unknown;
  place found = {.location = unknown.location};
  const char *symbol = dwfl_module_addrname(info->module, address);
  if (symbol) found.location.function = demangled(info, symbol, symbol);
  Dwarf_Addr bias = 0;
  Dwarf_Die *unit = unit_at(info, address, &bias);
  if (!unit) return (te_code_place){found.location, found.location.function, 0, ""};
  Dwarf_Line *line = dwarf_getsrc_die(unit, address - bias);
  const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
  int number = 0;
  if (file && dwarf_lineno(line, &number) == 0) {
    found.location.file = file;
    found.location.line = (uint32_t)number;
  }
  Dwarf_Die entries = entries_of(unit);
  if (!descend(unit, &entries, NAMESPACES, address - bias, &found))
    descend(unit, &entries, EVERYWHERE, address - bias, &found);
  found.location.file = as_compiled(unit, found.location.file);
  const char *compiler = text_of(&entries, DW_AT_producer);
  if (!found.function.addr) return (te_code_place){found.location, found.location.function, 0, compiler};
  if (dwarf_tag(&found.function) != DW_TAG_subprogram) symbol = text_of(&found.function, DW_AT_linkage_name);
  return (te_code_place){found.location, demangled(info, symbol, found.location.function),
                         definition_of(&found), compiler};
}

#else

te_debug_info *te_debug_info_open(const char *path) {
  (void)path;
  return NULL;
}

void te_debug_info_close(te_debug_info *info) {
  free(info);
}

te_code_place te_debug_info_at(te_debug_info *info, uint64_t address) {
  (void)info, (void)address;
  return unknown;
}

#endif
