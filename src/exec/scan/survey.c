/* Disassembles a file's code from each function's start to the next. */
#include "exec/scan/survey.h"
#include "base/bisect.h"
#include "exec/code/heuristics.h"
#include "exec/code/instruction.h"

typedef struct sweep {
  te_survey *survey;
  const char *function;
  te_tally tiles; /* of this function */
} sweep;

static void tally(const sweep *state, te_tally *counted, uint64_t address) {
  if (counted->count++) return;
  counted->address = address;
  counted->function = state->function;
}

static void judge(sweep *state, const uint8_t *bytes, size_t size, uint64_t address) {
  const te_avx512_host host = {.usable = true};
  te_code_instruction instruction;
  if (!te_decode_instruction(bytes, size, address, &instruction) || instruction.is_tile) return;
  const ZydisMnemonic mnemonic = instruction.decoded.mnemonic;
  const te_avx512_claim claim = te_avx512_classify(&host, &instruction.decoded, instruction.operands);
  if (claim == TE_AVX512_EMULATED) tally(state, &state->survey->emulated[mnemonic], address);
  if (claim == TE_AVX512_UNSUPPORTED) tally(state, &state->survey->unsupported[mnemonic], address);
}

/* Returns the instruction's length, or 0 if the bytes are none. */
static uint32_t examine(sweep *state, const uint8_t *bytes, size_t size, uint64_t address) {
  te_x86_instruction tile;
  if (te_x86_decode(bytes, size, &tile) == TILEEMU_OK) {
    tally(state, &state->survey->tile[tile.opcode], address);
    tally(state, &state->tiles, address);
    return tile.length;
  }
  ZydisDecodedInstruction instruction;
  if (!te_decode_quickly(bytes, size, &instruction)) {
    const uint32_t length = te_vector_encoding_length(bytes, size);
    if (length) tally(state, &state->survey->undecodable, address);
    return length;
  }
  state->survey->cpuid += instruction.mnemonic == ZYDIS_MNEMONIC_CPUID;
  if (instruction.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
      instruction.opcode_map > ZYDIS_OPCODE_MAP_0F)
    judge(state, bytes, size, address);
  return instruction.length;
}

/* Bytes that are no instruction mean data, which would only give false findings, so the rest is left unread.
 */
static bool survey_function(sweep *state, const te_code_span *span, uint64_t start, uint64_t end) {
  state->tiles = (te_tally){0};
  for (uint32_t length = 1; length && start < end; start += length)
    length = examine(state, span->bytes + start, end - start, span->address + start);
  return !state->tiles.count || TE_LIST_ADD(state->survey->functions, state->tiles);
}

static bool survey_span(sweep *state, const te_image *image, const te_code_span *span) {
  uint64_t start = 0;
  state->function = NULL;
  state->survey->requests_permission |= te_requests_tile_permission(span->bytes, span->size);
  TE_BISECT(i, image->functions.count, image->functions.items[i].address < span->address);
  for (; i < image->functions.count; i++) {
    const uint64_t next = image->functions.items[i].address - span->address;
    if (next >= span->size) break;
    if (!survey_function(state, span, start, next)) return false;
    start = next;
    state->function = image->functions.items[i].name;
  }
  return survey_function(state, span, start, span->size);
}

bool te_survey_image(const te_image *image, te_survey *survey, te_error *error) {
  sweep state = {.survey = survey};
  for (uint64_t i = 0; i < image->spans.count; i++)
    if (!survey_span(&state, image, &image->spans.items[i])) return TE_FAIL(error, "out of memory");
  return true;
}
