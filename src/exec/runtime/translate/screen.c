/* Screening: no code runs natively until its sensitive instructions have been planted. */
#include "exec/runtime/translate/screen.h"

enum {
  HOT_ENTRIES = 64, /* after so many, a page's doubts are put to a test that can be fooled */
  LOOK_BACK = 64
};

typedef struct screening {
  uint64_t shift;      /* from the copy that is searched to the code */
  uint64_t start, end; /* only matches here count */
  bool is_open;        /* the code is writable, and no thread runs it */
  te_sensitive_set found;
} screening;

/* With --host avx2 all code is translated, and so intercepted. */
static te_sensitive_set wanted_kinds(void) {
  if (te_runtime.options.avx2_host) return TE_SENSITIVE(CPUID) | TE_SENSITIVE(XGETBV);
  return TE_SENSITIVE(CPUID) | TE_SENSITIVE(XGETBV) | (te_runtime.host.xcr0 ? TE_SENSITIVE(XSTATE) : 0) |
         (te_runtime.dispatches ? 0 : TE_SENSITIVE(SYSCALL)) |
         (te_runtime.host_has_amx ? TE_SENSITIVE(TILE_CONFIG) : 0);
}

static bool has_doubt(const te_code_page *page, uint64_t address) {
  return page && page->doubts && te_page_bit(page->doubts, address);
}

static void add_doubt(uint64_t address) {
  te_code_page *page = te_page_at(address, true);
  if (has_doubt(page, address)) return;
  if (!page->doubts) page->doubts = te_allocate(TE_PAGE_BYTES / 8);
  te_flip_page_bit(page->doubts, address);
  page->doubt_count++;
}

static void remove_doubt(te_code_page *page, uint64_t address) {
  te_flip_page_bit(page->doubts, address);
  if (--page->doubt_count == 0) te_give_up_doubts(page);
}

void te_give_up_doubts(te_code_page *page) {
  te_page_drop_doubts(page);
  te_page_withhold(page, false);
}

static bool seems_no_opcode(uint64_t address) {
  uint8_t code[LOOK_BACK + TE_X86_MAX_LENGTH];
  const size_t size = te_read_code(address - LOOK_BACK, code, sizeof code);
  return size > LOOK_BACK && te_seems_no_opcode(code, code + LOOK_BACK, code + size);
}

static bool plant(uint64_t address, uint8_t first) {
  const uint8_t planted = te_planted_byte(first);
  return te_write_code(address, &planted, 1);
}

static void on_match(void *context, const uint8_t *opcode, te_sensitive_kind kind, bool certain) {
  screening *s = context;
  const uint64_t address = te_address(opcode) + s->shift;
  if (address < s->start || address >= s->end) return;
  s->found |= 1U << kind;
  if (te_runtime.options.avx2_host || (kind == TE_SENSITIVE_CPUID && te_runtime.cpuid_faults)) return;
  /* gdb's breakpoints would not be hit in a page that runs translated. */
  if (!certain && te_runtime.options.gdb) {
    if (seems_no_opcode(address)) return;
    certain = true;
  }
  if (certain && s->is_open)
    *(uint8_t *)te_pointer(address) = te_planted_byte(*opcode);
  else if (!certain || !plant(address, *opcode))
    add_doubt(address);
}

static te_sensitive_set run_search(te_code_search *search, screening s) {
  search->kinds = wanted_kinds();
  search->context = &s;
  search->found = on_match;
  te_search_code(search);
  return s.found;
}

te_sensitive_set te_screen_code(te_code_search *search, uint64_t address) {
  const uint64_t start = te_page_of(address),
                 end = te_page_after(address + (uint64_t)(search->end - search->start));
  const uint32_t protection = te_code_protection(start);
  const bool is_open = TE_SYSTEM(mprotect, start, end - start, TE_MAP_DATA) == 0;
  const te_sensitive_set found =
      run_search(search, (screening){address - te_address(search->start), start, end, is_open, 0});
  if (is_open && TE_SYSTEM(mprotect, start, end - start, protection) != 0)
    te_fatal(0, "this system does not let changed code be made executable");
  for (te_code_page *page = te_page_from(start); page && page->node.address < end;
       page = te_page_from(page->node.address + 1))
    if (page->doubt_count) te_page_withhold(page, true);
  return found;
}

static void search_page(te_code_page *page, uint64_t stack_pointer) {
  static uint8_t code[TE_PAGE_BYTES + TE_X86_MAX_LENGTH];
  const uint64_t address = page->node.address;
  te_page_guard(page, stack_pointer);
  te_code_search search = {.start = code, .end = code + te_read_code(address, code, sizeof code)};
  run_search(&search, (screening){address - te_address(code), address, address + TE_PAGE_BYTES, false, 0});
}

void te_screen_page(te_code_page *page, uint64_t stack_pointer) {
  if (!page->doubt_count) {
    search_page(page, stack_pointer);
    if (!page->doubt_count) te_page_withhold(page, false);
  } else if (++page->doubtful_entries == HOT_ENTRIES) {
    for (uint64_t address = page->node.address; address < page->node.address + TE_PAGE_BYTES; address++)
      if (has_doubt(page, address) && seems_no_opcode(address)) remove_doubt(page, address);
  }
}

static bool has_doubts(uint64_t address) {
  const te_code_page *page = te_page_at(address, false);
  return page && page->doubt_count;
}

bool te_is_in_doubt(const te_code_instruction *instruction) {
  return has_doubts(instruction->pc) || has_doubts(instruction->pc + instruction->length - 1);
}

void te_screen_instruction(const te_code_instruction *instruction) {
  for (uint32_t i = 0; i < instruction->length; i++) {
    const uint64_t address = instruction->pc + i;
    te_code_page *page = te_page_at(address, false);
    if (!has_doubt(page, address)) continue;
    if (!instruction->sensitive || i != instruction->opcode_offset || plant(address, instruction->bytes[i]))
      remove_doubt(page, address);
  }
}
