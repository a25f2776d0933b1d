/* Finds CPUID, XGETBV and system calls in a module: a fast search for their bytes, and for each match a
 * disassembly from the start of its function, since half of the matches lie inside other instructions. */
#include "exec/code/search.h"
#include "exec/code/frames.h"
#include "exec/code/heuristics.h"
#include "exec/code/instruction.h"
#include <emmintrin.h>

enum {
  /* In a segment larger than this, a SYSCALL match deep in a function needs a wanted number nearby. */
  SMALL_SEGMENT = 4 << 20,
  SMALL_FUNCTION = 512,
  NUMBER_DISTANCE = 128,
  LONGEST_GAP = 1 << 20, /* of code without unwind information */
  MOVE_IMMEDIATE = 0xB8, /* of 32 bits, to the register in the low three bits */
  REX_B = 0x41
};

/* A disassembly in progress, kept from one match to the next. */
typedef struct sweep {
  const te_code_search *search;
  const uint8_t *origin, *at;
  const uint8_t *recent[TE_DETOUR_REACH]; /* a ring of the instructions before `at` */
  uint32_t count;
  uint32_t constants[TE_REGISTER_COUNT]; /* the last one moved to each register */
  uint32_t has_constant;                 /* a bit for each register */
} sweep;

static void note_constant(sweep *state, const uint8_t *bytes, uint32_t length) {
  const bool extended = length == 6 && bytes[0] == REX_B;
  if ((length != 5 && !extended) || (bytes[extended] & 0xF8) != MOVE_IMMEDIATE) return;
  const uint32_t number = (bytes[extended] & 7U) + (extended ? 8 : 0);
  state->constants[number] = (uint32_t)te_read_int32(bytes + length - 4);
  state->has_constant |= 1U << number;
}

/* Whether an instruction starts at `address`, when one starts at `origin`. */
static bool reach(sweep *state, const uint8_t *origin, const uint8_t *address) {
  if (state->origin != origin) *state = (sweep){.search = state->search, .origin = origin, .at = origin};
  while (state->at && state->at < address) {
    const uint32_t length = te_instruction_length(state->at, (size_t)(state->search->end - state->at));
    note_constant(state, state->at, length);
    state->recent[state->count++ % TE_DETOUR_REACH] = state->at;
    state->at = length ? state->at + length : NULL;
  }
  return state->at == address;
}

static bool writes_register(const te_code_instruction *instruction, uint8_t number) {
  for (uint32_t i = 0; !instruction->is_tile && i < instruction->decoded.operand_count; i++) {
    const ZydisDecodedOperand *operand = &instruction->operands[i];
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
        (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
        te_register_number(operand->reg.value) == number)
      return true;
  }
  return false;
}

/* What the straight code before a site says about EAX there. */
typedef struct approach {
  const uint8_t *detour;
  uint8_t source; /* the register that the value is being traced through; none once it is known or lost */
  bool written, known;
  uint64_t value;
} approach;

static void trace_value(approach *way, const te_code_instruction *instruction) {
  if (way->source == TE_X86_NO_REGISTER || !writes_register(instruction, way->source)) return;
  const ZydisDecodedOperand *from = &instruction->operands[1];
  const bool moves = te_instruction_is(instruction, ZYDIS_MNEMONIC_MOV);
  const uint8_t other =
      from->type == ZYDIS_OPERAND_TYPE_REGISTER ? te_register_number(from->reg.value) : TE_X86_NO_REGISTER;
  const bool zeroes = te_instruction_is(instruction, ZYDIS_MNEMONIC_XOR) && other == way->source;
  way->written = true;
  way->known = zeroes || (moves && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE);
  way->value = way->known && moves ? from->imm.value.u : 0;
  way->source = moves ? other : TE_X86_NO_REGISTER;
}

static approach look_back(const sweep *state) {
  approach way = {.source = TE_RAX};
  te_code_instruction instruction;
  for (uint32_t back = 1; back <= state->count && back < TE_DETOUR_REACH; back++) {
    const uint8_t *at = state->recent[(state->count - back) % TE_DETOUR_REACH];
    if (!te_decode_instruction(at, (size_t)(state->search->end - at), 0, &instruction)) break;
    if (instruction.flow != TE_FLOW_NEXT && instruction.flow != TE_FLOW_BRANCH) break;
    if (te_instruction_is(&instruction, ZYDIS_MNEMONIC_SYSCALL)) break;
    /* A NOP is padding before a label, so most paths would miss a jump there. */
    if (!way.detour && instruction.length >= TE_JUMP_BYTES &&
        !te_instruction_is(&instruction, ZYDIS_MNEMONIC_NOP))
      way.detour = at;
    trace_value(&way, &instruction);
    if (way.detour && way.source == TE_X86_NO_REGISTER) break;
  }
  /* Compilers keep the number of a call in a loop in another register. */
  if (way.source != TE_X86_NO_REGISTER && way.source != TE_RAX && (state->has_constant >> way.source & 1)) {
    way.known = true;
    way.value = state->constants[way.source];
  }
  return way;
}

static bool moves_wanted_number(const te_code_search *search, const uint8_t *bytes) {
  const uint32_t number = (uint32_t)te_read_int32(bytes + 1);
  return (bytes[0] & 0xF8) == MOVE_IMMEDIATE && search->wants_syscall(number);
}

/* Spares the disassembly for most matches of SYSCALL. */
static bool may_be_wanted(const te_code_search *search, const uint8_t *origin, const uint8_t *address) {
  if (address - origin >= 6 && address[-5] == MOVE_IMMEDIATE && address[-6] != REX_B)
    return moves_wanted_number(search, address - 5);
  if (search->end - search->start <= SMALL_SEGMENT || address - origin <= SMALL_FUNCTION) return true;
  for (const uint8_t *at = address - NUMBER_DISTANCE; at <= address - 5; at++)
    if (moves_wanted_number(search, at)) return true;
  return false;
}

/* Where a disassembly should start to get to `address`: at its function if the unwind table describes it, and
 * otherwise at the end of the one before. NULL if that is too far back. */
static const uint8_t *origin_of(const te_code_search *search, const uint8_t *address, bool *described) {
  te_function_range function;
  if (!te_function_below(search->frames, address, &function) || function.start < search->start)
    function = (te_function_range){search->start, search->start};
  /* glibc ends the unwind information of clone and clone3 just before their SYSCALL. */
  *described = address < function.end || (address == function.end && function.start < function.end);
  const uint8_t *origin = *described ? function.start : function.end;
  return origin < search->start || (!*described && address - origin > LONGEST_GAP) ? NULL : origin;
}

static void confirm(sweep *state, te_sensitive_kind kind, const uint8_t *address) {
  const te_code_search *search = state->search;
  bool described = false;
  const uint8_t *origin = search->kinds >> kind & 1 ? origin_of(search, address, &described) : NULL;
  if (!origin) return;
  if (kind == TE_SENSITIVE_SYSCALL && !may_be_wanted(search, origin, address)) return;
  if (!reach(state, origin, address)) return;
  te_sensitive site = {.kind = kind, .address = address};
  if (kind == TE_SENSITIVE_SYSCALL) {
    const approach way = look_back(state);
    /* Outside the functions there may be data, so more evidence is needed. */
    if (way.known ? !search->wants_syscall(way.value) : !described) return;
    site.number_known = way.known;
    site.detour = way.detour;
  } else if (kind == TE_SENSITIVE_CPUID && !described && !look_back(state).written) {
    return;
  }
  search->found(search->context, &site);
}

static void examine(sweep *state, const uint8_t *at) {
  const te_code_search *search = state->search;
  if (at[0] == 0x0F && at[1] == 0xA2) confirm(state, TE_SENSITIVE_CPUID, at);
  if (at[0] == 0x0F && at[1] == 0x05) confirm(state, TE_SENSITIVE_SYSCALL, at);
  if (at[0] == 0x0F && at[1] == 0x01 && at + 2 < search->end && at[2] == 0xD0)
    confirm(state, TE_SENSITIVE_XGETBV, at);
  /* Opcode 49 of VEX's map 2, with no prefix or with 66. */
  if ((at[0] & 0xFE) == 0x78 && at[1] == 0x49 && at - search->start >= 2 && at[-2] == 0xC4 &&
      (at[-1] & 0x1F) == 2)
    confirm(state, TE_SENSITIVE_TILE_CONFIG, at - 2);
}

static inline __m128i equals(__m128i bytes, uint8_t value) {
  return _mm_cmpeq_epi8(bytes, _mm_set1_epi8((char)value));
}

/* A bit for each of 16 positions that is worth examining. */
static inline uint32_t matches(const uint8_t *at, bool tile_config) {
  const __m128i first = _mm_loadu_si128((const __m128i *)at),
                second = _mm_loadu_si128((const __m128i *)(at + 1));
  const __m128i one_or_five = equals(_mm_or_si128(second, _mm_set1_epi8(4)), 0x05);
  __m128i found = _mm_and_si128(equals(first, 0x0F), _mm_or_si128(one_or_five, equals(second, 0xA2)));
  if (tile_config)
    found = _mm_or_si128(
        found, _mm_and_si128(equals(_mm_or_si128(first, _mm_set1_epi8(1)), 0x79), equals(second, 0x49)));
  return (uint32_t)_mm_movemask_epi8(found);
}

void te_search_code(const te_code_search *search) {
  sweep state = {.search = search};
  const bool tile_config = search->kinds >> TE_SENSITIVE_TILE_CONFIG & 1;
  const uint8_t *at = search->start;
  for (const uint8_t *const end = search->end; end - at > 32; at += 32)
    for (uint32_t bits = matches(at, tile_config) | matches(at + 16, tile_config) << 16; bits;
         bits &= bits - 1)
      examine(&state, at + __builtin_ctz(bits));
  for (; search->end - at >= 2; at++) examine(&state, at);
}

bool te_uses_amx(const te_code_search *search) {
  sweep state = {.search = search};
  const uint8_t *code = search->start;
  const size_t size = (size_t)(search->end - code);
  for (size_t at = te_next_amx_candidate(code, size, 0); at < size;
       at = te_next_amx_candidate(code, size, at + 1)) {
    te_x86_instruction tile;
    bool described;
    if (te_requests_permission_at(code, size, at)) return true;
    if (te_x86_decode(code + at, size - at, &tile) != TILEEMU_OK) continue;
    const uint8_t *origin = origin_of(search, code + at, &described);
    if (origin && reach(&state, origin, code + at)) return true;
  }
  return false;
}
