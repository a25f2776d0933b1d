/* The API: the SPIR-V dot products on plain values. */
#include "api/handle.h"
#include "report/xe_words.h"

static tileemu_status take_form(const tileemu_dot_form *given, te_dot_form *form, const char **reason) {
  tileemu_dot_form own;
  if (!te_api_take(&own, sizeof own, TE_SIZE_THROUGH(tileemu_dot_form, reserved), given) || own.reserved ||
      own.modifiers & ~(uint32_t)TILEEMU_XE_PACKED || !te_opcode_valid((uint32_t)own.opcode) ||
      te_ops[own.opcode].form != TE_FORM_DOT || (uint32_t)own.result >= TE_TYPE_COUNT ||
      (uint32_t)own.a >= TE_TYPE_COUNT || (uint32_t)own.b >= TE_TYPE_COUNT)
    return TILEEMU_ERROR_ARGUMENT;
  *form = (te_dot_form){own.opcode,     own.result,        own.a, own.b, own.accumulator,
                        own.components, own.modifiers != 0};
  const te_dot_error error = te_dot_check(form);
  if (reason) *reason = te_dot_reason(error);
  return error == TE_DOT_VALID ? TILEEMU_OK : TILEEMU_FAULT_ILLEGAL;
}

tileemu_status tileemu_check_dot(const tileemu_dot_form *form, const char **reason) {
  te_dot_form own;
  return take_form(form, &own, reason);
}

tileemu_status tileemu_dot_capabilities(const tileemu_dot_form *form, tileemu_capability capabilities[2]) {
  te_dot_form own;
  const tileemu_status status = capabilities ? take_form(form, &own, NULL) : TILEEMU_ERROR_ARGUMENT;
  if (status != TILEEMU_OK) return status;
  capabilities[0] = TILEEMU_CAPABILITY_DOT_PRODUCT;
  capabilities[1] = te_dot_input_capability(&own);
  return TILEEMU_OK;
}

tileemu_status tileemu_dot(const tileemu_dot_form *form, const void *a, const void *b, uint64_t accumulator,
                           uint64_t *result, int *undefined) {
  te_dot_form own;
  const tileemu_status status = a && b && result ? take_form(form, &own, NULL) : TILEEMU_ERROR_ARGUMENT;
  if (status != TILEEMU_OK) return status;
  const te_dot_result value = te_dot(&own, a, b, accumulator);
  *result = value.bits;
  if (undefined) *undefined = value.undefined;
  return TILEEMU_OK;
}
