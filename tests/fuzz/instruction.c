/* Fuzzes exec's decoder of whole x86 code: an instruction must not depend on the bytes after it, and what is
 * rewritten must come out as an instruction that needs no rewriting. */
#include "exec/code/instruction.h"
#include "fuzz/fuzz.h"
#include <stdlib.h>

static void check_lowered(const te_code_instruction *instruction) {
  const te_fields fields = instruction->rewrite.fields;
  uint8_t bytes[TE_FIELDS_MAX_BYTES];
  te_code_instruction lowered;
  if (fields.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) return; /* its ModRM.reg may be a vector's */
  const uint32_t size = te_write_fields(&fields, bytes);
  if (!te_decode_instruction(bytes, size, 0, &lowered) || lowered.length != size || te_is_rewritten(&lowered))
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  te_code_instruction whole, exact;
  if (!size || !te_decode_instruction(data, size, 0, &whole)) return 0;
  if (!whole.length || whole.length > size || whole.length > TE_X86_MAX_LENGTH ||
      !*te_instruction_name(&whole))
    abort();
  if (!te_decode_instruction(data, whole.length, 0, &exact) || exact.length != whole.length ||
      te_instruction_name(&exact) != te_instruction_name(&whole) ||
      te_decode_instruction(data, whole.length - 1U, 0, &exact))
    abort();
  if (te_is_rewritten(&whole)) check_lowered(&whole);
  return 0;
}
