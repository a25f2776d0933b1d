/* Finds static variables in a module's symbols, and stack variables in its DWARF. */
#include "exec/parent/variables.h"
#include "config.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const te_static_variable nothing_known = {0, UINT64_MAX, "", false};

#ifdef HAVE_DW

#include "exec/parent/debug_entries.h"
#include "text/demangle.h"

/* GCC gives a function's static variable a number after its name, and Clang the function's name before it. */
static void name_variable(te_static_variable *variable, const char *symbol) {
  char *demangled = te_kernel_title(symbol); /* te_demangle_cxx would cut f()::buffer down to f */
  const char *name = demangled ? demangled : symbol;
  size_t length = strlen(name);
  while (length && name[length - 1] >= '0' && name[length - 1] <= '9') length--;
  length = length > 1 && name[length - 1] == '.' ? length - 1 : strlen(name);
  const size_t cut = length >= sizeof variable->name ? length - sizeof variable->name + 1 : 0;
  snprintf(variable->name, sizeof variable->name, "%.*s", (int)(length - cut), name + cut);
  free(demangled);
}

static bool type_of(Dwarf_Die *variable, Dwarf_Die *type) {
  Dwarf_Attribute attribute;
  return dwarf_formref_die(dwarf_attr_integrate(variable, DW_AT_type, &attribute), type) &&
         dwarf_peel_type(type, type) == 0;
}

static bool has_members(Dwarf_Die *variable) {
  Dwarf_Die type, child;
  uint32_t count = 0;
  if (!type_of(variable, &type) || dwarf_tag(&type) == DW_TAG_union_type) return false;
  for (int more = dwarf_child(&type, &child); more == 0; more = dwarf_siblingof(&child, &child))
    count += dwarf_tag(&child) == DW_TAG_member;
  return count > 1;
}

static bool lies_at(Dwarf_Die *variable, uint64_t address) {
  Dwarf_Attribute location, indexed;
  Dwarf_Op *steps;
  size_t count;
  if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &steps, &count) != 0 || count != 1)
    return false;
  Dwarf_Addr found = steps->number;
  return (steps->atom == DW_OP_addr ||
          (steps->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, steps, &indexed) == 0 &&
           dwarf_formaddr(&indexed, &found) == 0)) &&
         found == address;
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it */
static bool has_struct_at(Dwarf_Die *scope, uint64_t address, uint32_t depth) {
  Dwarf_Die child;
  for (int more = dwarf_child(scope, &child); more == 0; more = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    const bool is_scope = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace;
    if (tag == DW_TAG_variable ? lies_at(&child, address) && has_members(&child)
                               : is_scope && depth && has_struct_at(&child, address, depth - 1))
      return true;
  }
  return false;
}

/* DWARF has no index of data by address. */
static bool is_static_struct(Dwfl_Module *module, uint64_t address) {
  enum { DEEPEST_SCOPE = 8 };
  Dwarf_Addr bias;
  for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));)
    if (has_struct_at(unit, address - bias, DEEPEST_SCOPE)) return true;
  return false;
}

/* Where symbols overlap, the one that reaches furthest counts. */
static te_static_variable find_symbol(Dwfl_Module *module, uint32_t type, uint64_t address) {
  uint64_t start = 0, end = 0, below = 0, above = UINT64_MAX;
  const char *found = NULL;
  for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
    GElf_Sym symbol;
    GElf_Addr moved;
    GElf_Word section;
    const char *name = dwfl_module_getsym_info(module, i, &symbol, &moved, &section, NULL, NULL);
    if (!name || !*name || GELF_ST_TYPE(symbol.st_info) != type || !symbol.st_size || section == SHN_UNDEF ||
        section == SHN_ABS)
      continue;
    const uint64_t first = type == STT_TLS ? symbol.st_value : moved, limit = first + symbol.st_size;
    if (first > address && first < above) above = first;
    if (limit <= address && limit > below) below = limit;
    if (first > address || limit <= address || limit < end || (limit == end && first >= start)) continue;
    found = name;
    start = first;
    end = limit;
  }
  if (!found) return (te_static_variable){below, above - below, "", false};
  te_static_variable variable = {start, end - start, "", false};
  name_variable(&variable, found);
  variable.has_members = type == STT_OBJECT && is_static_struct(module, start);
  return variable;
}

te_static_variable te_static_variable_at(te_debug_info *info, uint64_t address) {
  return info ? find_symbol(te_debug_module(info), STT_OBJECT, address) : nothing_known;
}

/* By the x86-64 ABI, an executable's thread-local variables end at FS. */
static uint64_t thread_local_bytes(Dwfl_Module *module) {
  GElf_Addr bias;
  GElf_Phdr segment;
  Elf *file = dwfl_module_getelf(module, &bias);
  for (int i = 0; file && gelf_getphdr(file, i, &segment); i++)
    if (segment.p_type == PT_TLS && segment.p_align)
      return segment.p_memsz + (-(segment.p_vaddr + segment.p_memsz) & (segment.p_align - 1));
  return 0;
}

te_static_variable te_thread_variable_at(te_debug_info *info, uint64_t offset) {
  const uint64_t bytes = info ? thread_local_bytes(te_debug_module(info)) : 0;
  if (!bytes) return nothing_known;
  if (-offset > bytes) return (te_static_variable){0, -bytes, "", false};
  te_static_variable variable = find_symbol(te_debug_module(info), STT_TLS, offset + bytes);
  if (variable.size > bytes - variable.start) variable.size = bytes - variable.start;
  variable.start -= bytes;
  return variable;
}

enum { DWARF_RBX = 3, DWARF_RBP = 6, DWARF_RSP = 7 };

static te_frame_rule from_register(uint64_t number, uint64_t offset) {
  const te_frame_base base = number == DWARF_RSP   ? TE_BASE_RSP
                             : number == DWARF_RBP ? TE_BASE_RBP
                             : number == DWARF_RBX ? TE_BASE_RBX
                                                   : TE_BASE_NONE;
  return (te_frame_rule){(int64_t)offset, (uint8_t)base, false};
}

/* The value of an expression, if a rule can hold it. `frame` is what DW_OP_fbreg adds to. */
static te_frame_rule rule_of(const Dwarf_Op *steps, size_t count, te_frame_rule frame) {
  te_frame_rule rule = {0};
  for (const Dwarf_Op *step = steps; step < steps + count; step++) {
    if (rule.loads) return (te_frame_rule){0};
    if (step->atom == DW_OP_call_frame_cfa)
      rule = (te_frame_rule){.base = TE_BASE_CFA};
    else if (step->atom >= DW_OP_breg0 && step->atom <= DW_OP_breg31)
      rule = from_register(step->atom - DW_OP_breg0, step->number);
    else if (step->atom == DW_OP_bregx)
      rule = from_register(step->number, step->number2);
    else if (step->atom == DW_OP_fbreg && !frame.loads)
      rule = (te_frame_rule){(int64_t)((uint64_t)frame.offset + step->number), frame.base, false};
    else if (step->atom == DW_OP_plus_uconst)
      rule.offset = (int64_t)((uint64_t)rule.offset + step->number);
    else if (step->atom == DW_OP_deref)
      rule.loads = true;
    else
      return (te_frame_rule){0};
  }
  return rule;
}

/* The caller's value of a register, which is `untouched` if the frame does not say where it was saved. */
static te_frame_rule saved_register(Dwarf_Frame *frame, int number, te_frame_base untouched) {
  Dwarf_Op room[3], *steps;
  size_t count;
  if (dwarf_frame_register(frame, number, room, &steps, &count) != 0) return (te_frame_rule){0};
  if (count == 0) return (te_frame_rule){.base = (uint8_t)untouched};
  const te_frame_rule place = rule_of(steps, count, (te_frame_rule){0});
  return place.loads ? (te_frame_rule){0} : (te_frame_rule){place.offset, place.base, true};
}

static bool read_unwinding(Dwarf_CFI *table, uint64_t address, te_frame_layout *layout) {
  Dwarf_Frame *frame;
  Dwarf_Op *steps;
  size_t count;
  bool is_signal = false;
  if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0) return false;
  if (dwarf_frame_cfa(frame, &steps, &count) == 0) layout->cfa = rule_of(steps, count, (te_frame_rule){0});
  layout->return_address =
      saved_register(frame, dwarf_frame_info(frame, NULL, NULL, &is_signal), TE_BASE_NONE);
  layout->rbp = saved_register(frame, DWARF_RBP, TE_BASE_RBP);
  layout->rbx = saved_register(frame, DWARF_RBX, TE_BASE_RBX);
  layout->is_signal = is_signal;
  free(frame);
  return true;
}

/* The expression that an attribute has at an address, and the number of its steps. */
static size_t location_of(Dwarf_Die *entry, uint32_t name, uint64_t address, Dwarf_Op **steps) {
  Dwarf_Attribute attribute;
  size_t count;
  return dwarf_getlocation_addr(dwarf_attr(entry, name, &attribute), address, steps, &count, 1) == 1 ? count
                                                                                                     : 0;
}

static te_frame_rule frame_base_of(Dwarf_Die *function, uint64_t address) {
  Dwarf_Op *steps;
  const size_t count = location_of(function, DW_AT_frame_base, address, &steps);
  if (count == 1 && steps->atom >= DW_OP_reg0 && steps->atom <= DW_OP_reg31)
    return from_register(steps->atom - DW_OP_reg0, 0);
  return count ? rule_of(steps, count, (te_frame_rule){0}) : (te_frame_rule){0};
}

/* 0 unless it is an array or a struct, of a size that is fixed. */
static uint64_t aggregate_size(Dwarf_Die *variable) {
  Dwarf_Die type;
  Dwarf_Word size;
  if (!type_of(variable, &type)) return 0;
  const int tag = dwarf_tag(&type);
  const bool is_aggregate = tag == DW_TAG_array_type || tag == DW_TAG_structure_type ||
                            tag == DW_TAG_class_type || tag == DW_TAG_union_type;
  return is_aggregate && dwarf_aggregate_size(&type, &size) == 0 ? size : 0;
}

static void keep_largest(te_variables_answer *answer, const te_stack_variable *variable) {
  te_stack_variable *smallest = answer->variables;
  if (answer->frame.count < TE_FRAME_VARIABLES) {
    answer->variables[answer->frame.count++] = *variable;
    return;
  }
  for (uint32_t i = 1; i < TE_FRAME_VARIABLES; i++)
    if (answer->variables[i].size < smallest->size) smallest = &answer->variables[i];
  if (variable->size > smallest->size) *smallest = *variable;
}

static void add_variables(Dwarf_Die *scope, uint64_t address, te_frame_rule frame,
                          te_variables_answer *answer) {
  Dwarf_Die child;
  for (int more = dwarf_child(scope, &child); more == 0; more = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) && dwarf_haspc(&child, address) > 0)
      add_variables(&child, address, frame, answer);
    Dwarf_Op *steps;
    const size_t count = tag == DW_TAG_variable ? location_of(&child, DW_AT_location, address, &steps) : 0;
    if (!count) continue;
    te_stack_variable variable = {rule_of(steps, count, frame), aggregate_size(&child), "",
                                  has_members(&child)};
    const char *name = dwarf_diename(&child);
    snprintf(variable.name, sizeof variable.name, "%s", name ? name : "?");
    if (variable.address.base && variable.size) keep_largest(answer, &variable);
  }
}

void te_describe_frame(te_debug_info *info, uint64_t address, te_variables_answer *answer) {
  Dwarf_Addr bias = 0;
  Dwarf_Die function;
  answer->frame = (te_frame_layout){0};
  if (!info) return;
  Dwarf_CFI *table = dwfl_module_eh_cfi(te_debug_module(info), &bias);
  if (!read_unwinding(table, address - bias, &answer->frame)) {
    table = dwfl_module_dwarf_cfi(te_debug_module(info), &bias);
    read_unwinding(table, address - bias, &answer->frame);
  }
  if (te_debug_function(info, address, &function, &bias))
    add_variables(&function, address - bias, frame_base_of(&function, address - bias), answer);
}

#else

te_static_variable te_static_variable_at(te_debug_info *info, uint64_t address) {
  (void)info, (void)address;
  return nothing_known;
}

te_static_variable te_thread_variable_at(te_debug_info *info, uint64_t offset) {
  return te_static_variable_at(info, offset);
}

void te_describe_frame(te_debug_info *info, uint64_t address, te_variables_answer *answer) {
  (void)info, (void)address;
  answer->frame = (te_frame_layout){0};
}

#endif
