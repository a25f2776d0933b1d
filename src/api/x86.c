/* The API: AMX machine code. */
#include "api/handle.h"
#include "x86/encoding.h"
#include <string.h>

_Static_assert((int)TILEEMU_NO_REGISTER == TE_X86_NO_REGISTER && (int)TILEEMU_RIP == TE_X86_RIP &&
                   (int)TILEEMU_SEGMENT_FS == TE_X86_FS && (int)TILEEMU_SEGMENT_GS == TE_X86_GS,
               "the public numbers are the decoder's");

#define FIRST_SIZE TE_SIZE_THROUGH(tileemu_instruction, reserved)

tileemu_status tileemu_decode(const uint8_t *bytes, size_t size, tileemu_instruction *instruction) {
  if (!bytes) return TILEEMU_ERROR_ARGUMENT;
  te_x86_instruction in;
  const tileemu_status status = te_x86_decode(bytes, size, &in);
  const tileemu_instruction own = {.opcode = in.opcode,
                                   .segment = (tileemu_segment)in.segment,
                                   .displacement = in.displacement,
                                   .length = in.length,
                                   .tile = in.tile,
                                   .a = in.a,
                                   .b = in.b,
                                   .zmm = in.zmm,
                                   .row = in.row,
                                   .row_register = in.row_register,
                                   .base = in.base,
                                   .index = in.index,
                                   .scale = (uint8_t)(1 << in.scale),
                                   .address32 = in.address32};
  return te_api_give(instruction, &own, sizeof own, FIRST_SIZE) ? status : TILEEMU_ERROR_ARGUMENT;
}

tileemu_status tileemu_encode(const tileemu_instruction *instruction, uint8_t bytes[15], size_t *length) {
  tileemu_instruction own;
  if (!bytes || !length || !te_api_take(&own, sizeof own, FIRST_SIZE, instruction) ||
      (own.scale & (own.scale - 1)))
    return TILEEMU_ERROR_ARGUMENT;
  const te_x86_instruction in = {.opcode = own.opcode,
                                 .segment = (te_x86_segment)own.segment,
                                 .displacement = own.displacement,
                                 .tile = own.tile,
                                 .a = own.a,
                                 .b = own.b,
                                 .zmm = own.zmm,
                                 .row = own.row,
                                 .row_register = own.row_register,
                                 .base = own.base,
                                 .index = own.index,
                                 .scale = (uint8_t)(own.scale ? __builtin_ctz(own.scale) : 0),
                                 .address32 = own.address32 != 0};
  *length = te_x86_encode(&in, bytes);
  return *length ? TILEEMU_OK : TILEEMU_ERROR_ARGUMENT;
}

tileemu_status tileemu_execute(tileemu_machine *machine, const uint8_t *bytes, size_t size,
                               tileemu_cpu *cpu) {
  if (!machine || !bytes || !cpu || cpu->size < TE_SIZE_THROUGH(tileemu_cpu, zmm))
    return TILEEMU_ERROR_ARGUMENT;
  te_x86_instruction in;
  te_op op;
  tileemu_status status = te_x86_decode(bytes, size, &in);
  if (status != TILEEMU_OK && status != TILEEMU_FAULT_UD) return status;
  te_x86_resolve(&in, cpu->registers, cpu->rip, in.segment == TE_X86_FS ? cpu->fs_base : cpu->gs_base, &op);
  /* APX, and with it the EVEX memory forms, came with the row moves. */
  if (status == TILEEMU_OK && in.apx && !te_target_has(machine->machine.target, TE_FEATURE_AVX512))
    in.error = TE_ENCODING_APX;
  if (in.error != TE_ENCODING_OK) {
    op.site = machine->site;
    machine->results.stats.faults++;
    machine->fault = (te_fault_report){.op = op, .fault = {TILEEMU_FAULT_UD, TE_RULE_ENCODING, {in.error}}};
    return TILEEMU_FAULT_UD;
  }
  const te_amx_use use = te_amx_use_of(&op);
  te_row *zmm = machine->machine.state.zmm;
  for (uint32_t left = use.zmm_read; left;) {
    const uint32_t number = te_take_register(&left);
    memcpy(&zmm[number], cpu->zmm[number], sizeof *zmm);
  }
  status = te_api_step(machine, &op);
  if (status != TILEEMU_OK) return status;
  if (use.zmm_written) memcpy(cpu->zmm[in.zmm], &zmm[in.zmm], sizeof *zmm);
  cpu->rip += in.length;
  return TILEEMU_OK;
}
