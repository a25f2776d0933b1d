/* What the readers of ops.def and forms.def assume of every row. */
#include "lib/harness.h"
#include "observe/recorder.h"
#include "x86/encoding.h"
#include <stdio.h>
#include <string.h>

START_TEST(operands_share_no_field_slot_or_role) {
  for (te_form form = 0; form < sizeof te_forms / sizeof *te_forms; form++) {
    const te_form_operand *operands = te_forms[form].operands;
    for (uint32_t i = 0; i < TE_MAX_OPERANDS; i++) {
      if (operands[i].slot == TE_SLOT_NONE) continue;
      for (uint32_t j = 0; j < i; j++) {
        ck_assert(operands[i].field != operands[j].field && operands[i].slot != operands[j].slot);
        ck_assert(operands[i].role != operands[j].role || operands[i].role == TE_ROLE_NONE);
      }
    }
  }
}
END_TEST

/* Observers find a result by its field, and the recorder takes a zmm input after the step. */
START_TEST(a_result_has_the_field_of_its_kind) {
  for (te_form form = 0; form < sizeof te_forms / sizeof *te_forms; form++)
    for (uint32_t i = 0; i < TE_MAX_OPERANDS; i++) {
      const te_form_operand *operand = &te_forms[form].operands[i];
      if (!(operand->use & TE_USE_WRITE)) continue;
      if (operand->kind == TE_AMX_OPERAND_TILE)
        ck_assert(operand->field == TE_NUMBER_TILE);
      else
        ck_assert(operand->field == TE_NUMBER_ZMM && operand->use == TE_USE_WRITE);
    }
}
END_TEST

/* It fails if two rows have one encoding. The high registers need the extension bits of the prefix. */
START_TEST(every_instruction_decodes_to_itself) {
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++) {
    if (te_ops[id].scheme == TE_SCHEME_NONE) continue;
    te_x86_instruction in = {.opcode = (tileemu_opcode)id, .row_register = TE_X86_NO_REGISTER}, out;
    for (uint32_t i = 0; i < TE_MAX_OPERANDS; i++) {
      const te_form_operand *operand = &te_forms[te_ops[id].form].operands[i];
      if (operand->slot != TE_SLOT_NONE)
        in.numbers[operand->field] = (uint8_t)(te_largest_number(operand->kind) - i);
    }
    uint8_t bytes[TE_X86_MAX_LENGTH];
    ck_assert_int_eq(te_x86_decode(bytes, te_x86_encode(&in, bytes), &out), TILEEMU_OK);
    ck_assert_str_eq(te_ops[out.opcode].mnemonic, te_ops[id].mnemonic);
    ck_assert_mem_eq(out.numbers, in.numbers, sizeof in.numbers);
  }
}
END_TEST

static void describe(void *context, const te_record *record) {
  char *end = strchr(context, '\0');
  const te_data_record *data = &record->data;
  if (record->kind == TE_RECORD_WRITE && data->space == TE_SPACE_ZMM)
    snprintf(end, 32, "%d+%d=%d ", (int)data->where.address, (int)te_data_size(data), data->bytes[63]);
  else
    snprintf(end, 32, "%s", record->kind == TE_RECORD_OP ? "op" : "other ");
}

START_TEST(zmm_inputs_are_recorded_before_their_op) {
  static te_machine machine;
  char seen[256] = "";
  machine.state.zmm[2].bytes[63] = 7;
  machine.state.zmm[31].bytes[63] = 9;
  const te_event event = {.op = &(te_op){.opcode = TILEEMU_OP_TILEZERO}, .amx.zmm_read = 1U << 2 | 1U << 31};
  te_record_step(&(te_record_sink){seen, describe}, &machine, &event);
  ck_assert_str_eq(seen, "128+64=7 1984+64=9 op");
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_test(tests, operands_share_no_field_slot_or_role);
  tcase_add_test(tests, a_result_has_the_field_of_its_kind);
  tcase_add_test(tests, every_instruction_decodes_to_itself);
  tcase_add_test(tests, zmm_inputs_are_recorded_before_their_op);
}
