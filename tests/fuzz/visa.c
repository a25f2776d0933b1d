/* Fuzzes the parser of inline vISA. What it accepts must stay within its variables, which ASan sees to. */
#include "fuzz/fuzz.h"
#include "kernel/run/xe_steps.h"
#include "kernel/visa/program.h"
#include <stdlib.h>
#include <string.h>

static void touch(uint8_t *variables, const te_visa_operand *operand, uint32_t bytes) {
  if (operand->kind == TE_VISA_REGION) memset(variables + operand->offset, 0xA5, bytes);
}

/* Touches what an op of the machine would. */
static void run(uint8_t *variables, const te_visa_instruction *instruction) {
  const te_visa_operand *sources = instruction->sources;
  if (instruction->opcode < TE_VISA_DPAS) {
    te_visa_compute(variables, instruction, UINT32_MAX);
  } else if (instruction->opcode == TE_VISA_DPAS) {
    const te_dpas_sizes sizes = te_dpas_sizes_of(&instruction->dpas);
    touch(variables, &instruction->result, sizes.d);
    touch(variables, &sources[0], sizes.c);
    touch(variables, &sources[1], sizes.b);
    touch(variables, &sources[2], sizes.a);
  } else if (instruction->opcode == TE_VISA_BLOCK) {
    const te_block_form *form = &instruction->block.form;
    if (sources[1].kind == TE_VISA_NONE) touch(variables, &sources[0], sizeof(te_payload));
    for (uint32_t i = 0; i < 6; i++) te_visa_read(variables, &sources[i], 0);
    for (tileemu_rules rules = 0; rules <= TILEEMU_RULES_HW; rules++)
      if (te_block_legal(TILEEMU_PVC, rules, form->opcode, &form->shape))
        touch(variables, &instruction->result, form->shape.count * te_block_stride(&form->shape));
  } else {
    const te_lanes_shape *shape = &instruction->access.shape;
    te_visa_read(variables, &sources[0], instruction->channels - 1);
    touch(variables, &instruction->result, shape->count * te_lanes_run(shape));
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const te_visa_argument arguments[] = {
      {TE_VISA_LANES, TILEEMU_F32, 512, .is_output = true},
      {TE_VISA_LANES, TILEEMU_S16, 256, .is_input = true},
      {TE_VISA_LANES, TILEEMU_S32, 512, .is_input = true},
      {TE_VISA_UNIFORM, TILEEMU_U64, 8, .is_input = true, .is_pointer = true},
      {TE_VISA_NUMBER, TILEEMU_S32, .number = 8},
      {TE_VISA_TYPED_NUMBER, TILEEMU_S16, .number = -3}};
  te_error error;
  te_visa_program *program = te_visa_parse((const char *)data, size, arguments, TE_COUNT(arguments), &error);
  if (!program) return 0;
  uint8_t *variables = malloc(program->bytes);
  for (uint32_t i = 0; i < program->bytes; i++) variables[i] = (uint8_t)(i * 0x9E3779B9 >> 24);
  for (uint32_t i = 0; i < program->instruction_count; i++) run(variables, &program->instructions[i]);
  free(variables);
  free(program);
  return 0;
}
