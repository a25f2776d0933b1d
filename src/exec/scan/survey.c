/* Disassembles a file's code from each function's start to the next. */
#include "exec/scan/survey.h"
#include "base/bisect.h"
#include "exec/code/features.h"
#include "exec/code/heuristics.h"
#include "exec/code/instruction.h"

/* What is known of a byte: nothing yet, that a branch or call goes there, or that it has been read as a later
 * byte of an instruction. */
enum { UNMARKED, TARGET, INSIDE };

enum { LOCK = 0xF0 };

typedef struct sweep {
  te_survey *survey;
  tileemu_target target;
  const char *function;
  te_tally tiles, unread; /* of this function */
  const te_code_span *span;
  uint64_t at;    /* in the span */
  uint8_t *marks; /* for each byte of the span */
  bool in_step;   /* nothing has been unreadable since the last start of a function, or target */
} sweep;

static void tally(const sweep *state, te_tally *counted, uint64_t address) {
  if (counted->count++) return;
  counted->address = address;
  counted->function = state->function;
}

static void require(sweep *state, te_cpu_flag flag, uint64_t address) {
  if (!te_chip_has(state->target, flag)) tally(state, &state->survey->lacking[flag], address);
}

static void judge_newer(sweep *state, const te_code_instruction *instruction) {
  const ZydisDecodedInstruction *decoded = &instruction->decoded;
  const te_cpu_flag flag = te_newer_flag(decoded);
  if (instruction->rewrite.is_apx) {
    tally(state, &state->survey->apx[decoded->mnemonic], instruction->pc);
    require(state, TE_CPU_APX, instruction->pc);
  }
  if (flag != TE_CPU_NONE && te_cpuid_bits[flag].supply != TE_SUPPLY_MISSING)
    require(state, decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ? TE_CPU_AVX10_2 : flag,
            instruction->pc);
}

/* Returns the instruction's length, or 0 if the bytes are none. */
static uint32_t judge(sweep *state, const uint8_t *bytes, size_t size, uint64_t address) {
  const te_avx512_host host = {.usable = true};
  te_code_instruction instruction;
  if (!te_decode_instruction(bytes, size, address, &instruction) || instruction.is_tile) return 0;
  const ZydisMnemonic mnemonic = instruction.decoded.mnemonic;
  const te_avx512_claim claim = te_avx512_classify(&host, &instruction.decoded, instruction.operands);
  const te_cpu_flag flag = te_flag_of(&instruction);
  judge_newer(state, &instruction);
  if (claim == TE_AVX512_EMULATED) tally(state, &state->survey->emulated[mnemonic], address);
  if (claim == TE_AVX512_UNSUPPORTED || te_cannot_be_rewritten(&instruction))
    tally(state, &state->survey->unsupported[mnemonic], address);
  else if (flag != TE_CPU_NONE && (te_cpuid_bits[flag].supply == TE_SUPPLY_SYSTEM ||
                                   te_cpuid_bits[flag].supply == TE_SUPPLY_MISSING))
    tally(state, &state->survey->absent[flag], address);
  return instruction.length;
}

/* For what Zydis does not know. */
static uint32_t examine_newer(sweep *state, uint64_t at, size_t size) {
  const uint8_t *bytes = state->span->bytes + at;
  const uint64_t address = state->span->address + at;
  const bool is_plausible = state->in_step; /* most bytes after D5 would pass for APX */
  uint32_t length = is_plausible ? judge(state, bytes, size, address) : 0;
  if (length) memset(state->marks + at + 1, INSIDE, length - 1U);
  if (length || !is_plausible) return length;
  length = te_vector_encoding_length(bytes, size);
  if (length) tally(state, &state->survey->undecodable, address);
  return length;
}

/* A branch back into an instruction shows that data before its target has swallowed the code there. */
static void note_target(sweep *state, const ZydisDecodedInstruction *instruction, uint64_t at) {
  const uint64_t target = at + instruction->length + instruction->raw.imm[0].value.u;
  if (!state->in_step || !instruction->raw.imm[0].is_relative || target >= state->span->size) return;
  if (state->marks[target] == INSIDE && state->span->bytes[target - 1] != LOCK)
    tally(state, &state->unread, state->span->address + target);
  state->marks[target] = TARGET;
}

/* Every x86-64 CPU runs these, and most code is nothing else, so they are not decoded in full. */
static bool is_baseline(const ZydisDecodedInstruction *instruction) {
  const ZydisISAExt extension = instruction->meta.isa_ext;
  return instruction->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT || extension == ZYDIS_ISA_EXT_BASE ||
         extension == ZYDIS_ISA_EXT_SSE || extension == ZYDIS_ISA_EXT_SSE2;
}

/* Returns the instruction's length, or 0 if the bytes are none. */
static uint32_t examine(sweep *state, uint64_t at, size_t size) {
  const uint8_t *bytes = state->span->bytes + at;
  const uint64_t address = state->span->address + at;
  te_x86_instruction tile;
  if (te_x86_decode(bytes, size, &tile) == TILEEMU_OK) {
    tally(state, &state->survey->tile[tile.opcode], address);
    tally(state, &state->tiles, address);
    if (tile.apx || te_x86_uses_apx(&tile)) require(state, TE_CPU_APX, address);
    return tile.length;
  }
  ZydisDecodedInstruction instruction;
  if (!te_decode_quickly(bytes, size, &instruction)) return examine_newer(state, at, size);
  memset(state->marks + at + 1, INSIDE, instruction.length - 1U);
  note_target(state, &instruction, at);
  state->survey->cpuid += instruction.mnemonic == ZYDIS_MNEMONIC_CPUID;
  if (!is_baseline(&instruction)) judge(state, bytes, size, address);
  return instruction.length;
}

/* No instruction reaches over a target, so data that a jump skips cannot swallow the code after it. */
static size_t room_at(const sweep *state, uint64_t at, uint64_t end) {
  size_t room = 1;
  while (room < ZYDIS_MAX_INSTRUCTION_LENGTH && at + room < end && state->marks[at + room] != TARGET) room++;
  return room;
}

/* Linkers pad with zeros, and older C libraries jump over a LOCK prefix when there is one thread. */
static bool is_harmless(uint8_t byte, size_t room) {
  return room == 1 && (byte == 0 || byte == LOCK);
}

/* The unwind entry of a signal's return code starts a byte early, in the padding before it. */
static bool is_padding_past(const sweep *state, uint64_t at, uint64_t end) {
  ZydisDecodedInstruction padding;
  return end < state->span->size && te_decode_quickly(state->span->bytes + at, end + 1 - at, &padding) &&
         padding.mnemonic == ZYDIS_MNEMONIC_NOP && at + padding.length == end + 1;
}

static bool survey_function(sweep *state, uint64_t end) {
  state->tiles = state->unread = (te_tally){0};
  state->in_step = true;
  while (state->at < end) {
    const uint64_t at = state->at;
    state->in_step |= state->marks[at] == TARGET;
    const size_t room = room_at(state, at, end);
    uint64_t length = examine(state, at, room);
    if (!length && at + room == end && is_padding_past(state, at, end)) length = room + 1;
    if (!length && !is_harmless(state->span->bytes[at], room)) {
      tally(state, &state->unread, state->span->address + at);
      state->in_step = false;
    }
    state->at += length ? length : 1;
  }
  return (!state->tiles.count || TE_LIST_ADD(state->survey->functions, state->tiles)) &&
         (!state->unread.count || TE_LIST_ADD(state->survey->unread, state->unread));
}

static bool survey_span(sweep *state, const te_image *image) {
  const te_code_span *span = state->span;
  state->survey->code_bytes += span->size;
  state->survey->requests_permission |= te_requests_tile_permission(span->bytes, span->size);
  TE_BISECT(i, image->functions.count, image->functions.items[i].address < span->address);
  for (; i < image->functions.count; i++) {
    const uint64_t next = image->functions.items[i].address - span->address;
    if (next >= span->size) break;
    if (!survey_function(state, next)) return false;
    state->function = image->functions.items[i].name;
  }
  return survey_function(state, span->size);
}

bool te_survey_image(const te_image *image, tileemu_target target, te_survey *survey, te_error *error) {
  for (uint64_t i = 0; i < image->spans.count; i++) {
    const te_code_span *span = &image->spans.items[i];
    sweep state = {.survey = survey, .target = target, .span = span, .marks = calloc(span->size, 1)};
    const bool done = state.marks && survey_span(&state, image);
    free(state.marks);
    if (!done) return TE_FAIL(error, "out of memory");
  }
  return true;
}

void te_survey_free(te_survey *survey) {
  free(survey->functions.items);
  free(survey->unread.items);
}
