/* Applies --avx512 to a module, and finds out whether it uses AMX. */
#include "exec/runtime/translate/companion_modules.h"
#include "exec/code/frames.h"
#include "exec/code/heuristics.h"
#include "exec/runtime/translate/companion.h"
#include <string.h>

enum { LONGEST_GAP = 1 << 20 }; /* of code without unwind information */

/* Whether a disassembly from the start of the function, or from the end of the one before, gets there. */
static bool starts_instruction(const uint8_t *frames, const uint8_t *start, const uint8_t *address) {
  te_function_range function;
  if (!te_function_below(frames, address, &function) || function.start < start)
    function = (te_function_range){start, start};
  const uint8_t *at = address < function.end ? function.start : function.end;
  if (at < start || address - at > LONGEST_GAP) return false;
  for (uint32_t length = 1; length && at < address; at += length)
    length = te_instruction_length(at, (size_t)(address - at));
  return at == address;
}

static bool uses_amx(const te_module *module, const Elf64_Phdr *segment) {
  const Elf64_Phdr *table = te_module_segment(module, PT_GNU_EH_FRAME);
  const uint8_t *frames = table ? te_pointer(module->bias + table->p_vaddr) : NULL;
  const uint8_t *code = te_pointer(module->bias + segment->p_vaddr);
  const size_t size = segment->p_filesz;
  for (size_t at = te_next_amx_candidate(code, size, 0); at < size;
       at = te_next_amx_candidate(code, size, at + 1)) {
    te_x86_instruction tile;
    if (te_requests_permission_at(code, size, at)) return true;
    if (te_x86_decode(code + at, size - at, &tile) == TILEEMU_OK &&
        starts_instruction(frames, code, code + at))
      return true;
  }
  return false;
}

static bool is_named(const te_module *module) {
  const te_shown_modules *shown = &te_runtime.options.shown;
  bool named = false;
  for (uint32_t i = 0; i < te_at_most(shown->name_count, TE_SHOWN_NAMES); i++) {
    if (strncmp(te_module_name(module), shown->names[i], strnlen(shown->names[i], TE_SHOWN_NAME_BYTES)) != 0)
      continue;
    te_runtime.session->matched_names |= 1U << i;
    named = true;
  }
  return named;
}

bool te_should_see_target(const te_module *module) {
  const te_shown_rule rule = te_runtime.options.shown.rule;
  if (!te_companion_host.usable) return false;
  if (is_named(module) || rule == TE_SHOW_ALL) return true;
  if (rule == TE_SHOW_AUTO && te_detects_for_others(module->path)) return true;
  for (uint32_t i = 0; rule == TE_SHOW_AUTO && i < module->segment_count; i++)
    if (te_is_code(&module->segments[i]) && uses_amx(module, &module->segments[i])) return true;
  return false;
}
