/* A fast search for the bytes of sensitive instructions, and for each match a disassembly from the start of
 * its function, since most matches lie inside other instructions. */
#include "exec/code/search.h"
#include "exec/code/heuristics.h"
#include "exec/code/instruction.h"
#include <emmintrin.h>

enum {
  LONGEST_GAP = 1 << 20, /* of code without unwind information that te_uses_amx reads */
  FOLLOWERS = 4,
  SHORT_JUMP = 0xEB,
  NEAR_JUMP = 0xE9
};

/* A disassembly in progress, kept from one match to the next. */
typedef struct sweep {
  const uint8_t *origin, *end;
  const uint8_t *last, *next; /* the latest instruction, and the one after it */
  const uint8_t *landing;     /* of the latest short way forward */
  bool lost;                  /* it has met data, so that it may be out of step */
} sweep;

static void step(sweep *state) {
  const uint8_t *at = state->next;
  const uint32_t length = te_instruction_length(at, (size_t)(state->end - at));
  state->last = at;
  state->next = at + (length ? length : 1);
  state->lost |= !length || (at < state->landing && state->landing < state->next);
  if (length == 2 && at[0] == SHORT_JUMP) state->landing = state->next + (int8_t)at[1];
  if (length == 5 && at[0] == NEAR_JUMP) state->landing = state->next + te_read_int32(at + 1);
}

/* Goes on to the instruction that holds `address`. */
static void reach(sweep *state, const uint8_t *origin, const uint8_t *address) {
  if (!state->next || state->origin != origin)
    *state = (sweep){.origin = origin, .end = state->end, .next = origin};
  while (state->next <= address) step(state);
}

static bool has_opcode_at(const sweep *state, const uint8_t *opcode) {
  te_code_instruction instruction;
  return te_decode_instruction(state->last, (size_t)(state->end - state->last), 0, &instruction) &&
         instruction.sensitive && state->last + instruction.opcode_offset == opcode;
}

/* A sensitive instruction runs on into the next, which then cannot be one that no CPU has, or that only the
 * kernel may run. Bytes that start a VEX, EVEX or REX2 form may be newer than the decoder. */
static bool leads_nowhere(const uint8_t *opcode, const uint8_t *end) {
  static const uint8_t escapes[] = {TE_ESCAPE, TE_VEX_3, 0x62, 0xD5};
  te_code_instruction instruction;
  const uint8_t *at = opcode;
  for (uint32_t i = 0; i <= FOLLOWERS && end - at >= TE_X86_MAX_LENGTH; i++, at += instruction.length) {
    if (!te_decode_instruction(at, TE_X86_MAX_LENGTH, 0, &instruction))
      return !memchr(escapes, at[te_prefix_length(at, TE_X86_MAX_LENGTH - 1)], sizeof escapes);
    if (instruction.flow != TE_FLOW_NEXT || instruction.sensitive == TE_SENSITIVE_SYSCALL) break;
    if (!instruction.is_tile && instruction.decoded.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) return true;
  }
  return false;
}

/* `mov eax, NUMBER` just before: five more bytes that data would have to match. */
static bool follows_number(const te_code_search *search, const uint8_t *opcode) {
  enum { NUMBERS = 512 };
  return opcode - search->start >= 5 && opcode[-5] == TE_MOVE_TO_EAX &&
         (uint32_t)te_read_int32(opcode - 4) < NUMBERS;
}

static void examine(const te_code_search *search, sweep *state, const uint8_t *opcode) {
  const te_sensitive_kind kind = te_sensitive_at(opcode, (size_t)(search->end - opcode));
  if (!(search->kinds >> kind & 1)) return;
  te_function_range function;
  if (te_function_below(&search->frames, opcode, &function) && function.start >= search->start &&
      opcode < function.end) {
    reach(state, function.start, opcode);
    if (!state->lost) {
      if (has_opcode_at(state, opcode)) search->found(search->context, opcode, kind, true);
      return;
    }
  }
  const bool certain = kind == TE_SENSITIVE_SYSCALL && follows_number(search, opcode);
  if (certain || !leads_nowhere(opcode, search->end)) search->found(search->context, opcode, kind, certain);
}

static inline __m128i equals(__m128i bytes, uint8_t value) {
  return _mm_cmpeq_epi8(bytes, _mm_set1_epi8((char)value));
}

static inline __m128i load(const uint8_t *at, uint8_t ignored_bits) {
  return _mm_or_si128(_mm_loadu_si128((const __m128i *)at), _mm_set1_epi8((char)ignored_bits));
}

/* A bit for each of 16 positions that is worth examining: 0F and one of 01, 05, A2, AE and C7. */
static inline uint32_t matches(const uint8_t *at, bool tile_config) {
  const __m128i seconds =
      _mm_or_si128(_mm_or_si128(equals(load(at + 1, 0x04), 0x05), equals(load(at + 1, 0x0C), 0xAE)),
                   equals(load(at + 1, 0), 0xC7));
  __m128i found = _mm_and_si128(equals(load(at, 0), TE_ESCAPE), seconds);
  if (tile_config)
    found = _mm_or_si128(found, _mm_and_si128(equals(load(at, 0), TE_VEX_3), equals(load(at + 3, 0), 0x49)));
  return (uint32_t)_mm_movemask_epi8(found);
}

void te_search_code(const te_code_search *search) {
  sweep state = {.end = search->end};
  const bool tile_config = search->kinds & TE_SENSITIVE(TILE_CONFIG);
  const uint8_t *at = search->start;
  for (const uint8_t *const end = search->end; end - at >= 32 + TE_SENSITIVE_BYTES; at += 32)
    for (uint32_t bits = matches(at, tile_config) | matches(at + 16, tile_config) << 16; bits;
         bits &= bits - 1)
      examine(search, &state, at + __builtin_ctz(bits));
  for (; at < search->end; at++) examine(search, &state, at);
}

bool te_seems_no_opcode(const uint8_t *code, const uint8_t *opcode, const uint8_t *end) {
  for (const uint8_t *origin = code; origin < code + TE_X86_MAX_LENGTH && origin <= opcode; origin++) {
    sweep state = {.end = end};
    reach(&state, origin, opcode);
    if (has_opcode_at(&state, opcode)) return false;
  }
  return true;
}

bool te_surely_starts_instruction(const uint8_t *code, const uint8_t *address, const uint8_t *end) {
  for (const uint8_t *origin = code; origin < code + TE_X86_MAX_LENGTH && origin <= address; origin++) {
    sweep state = {.end = end};
    reach(&state, origin, address);
    if (state.last != address) return false;
  }
  return true;
}

/* At its function if the unwind table describes it, and otherwise at the end of the one before. */
static const uint8_t *origin_of(const te_code_search *search, const uint8_t *address) {
  te_function_range function;
  if (!te_function_below(&search->frames, address, &function) || function.start < search->start ||
      function.end < function.start)
    function = (te_function_range){search->start, search->start};
  if (address < function.end) return function.start;
  return address - function.end > LONGEST_GAP ? address - LONGEST_GAP : function.end;
}

bool te_uses_amx(const te_code_search *search) {
  sweep state = {.end = search->end};
  const uint8_t *code = search->start;
  const size_t size = (size_t)(search->end - code);
  for (size_t at = te_next_amx_candidate(code, size, 0); at < size;
       at = te_next_amx_candidate(code, size, at + 1)) {
    te_x86_instruction tile;
    if (te_requests_permission_at(code, size, at)) return true;
    if (te_x86_decode(code + at, size - at, &tile) != TILEEMU_OK) continue;
    reach(&state, origin_of(search, code + at), code + at);
    if (state.last == code + at) return true;
  }
  return false;
}
