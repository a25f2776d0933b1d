/* Setting a machine up, and the one path that every instruction takes. */
#include "core/machine.h"
#include "core/amx/amx.h"
#include "core/xe/step.h"
#include "num/backend.h"
#include <stddef.h>
#include <string.h>

tileemu_numerics te_numerics_of(const te_settings *settings) {
  if (settings->numerics != TILEEMU_NUMERICS_DEFAULT) return settings->numerics;
  return te_targets[settings->target].default_numerics;
}

static te_kernels kernels_of(tileemu_backend backend) {
#if defined(__x86_64__)
  if (backend == TILEEMU_BACKEND_AVX512)
    return (te_kernels){te_backend_has_fast_bf16() ? te_amx_multiply_avx512_bf16 : te_amx_multiply_avx512,
                        te_dpas_avx512, te_amx_load_avx512, te_amx_copy_avx512, te_block_arrange_avx512};
  if (backend == TILEEMU_BACKEND_AVX2 && te_backend_has_avx_vnni())
    return (te_kernels){te_amx_multiply_avx_vnni, te_dpas_avx_vnni, te_amx_load_avx2, te_amx_copy_avx2,
                        te_block_arrange_avx2};
  if (backend == TILEEMU_BACKEND_AVX2)
    return (te_kernels){te_amx_multiply_avx2, te_dpas_avx2, te_amx_load_avx2, te_amx_copy_avx2,
                        te_block_arrange_avx2};
#elif defined(__aarch64__)
  if (backend == TILEEMU_BACKEND_NEON)
    return (te_kernels){.amx_multiply = te_amx_multiply_neon, .dpas = te_dpas_neon};
#endif
  (void)backend;
  return (te_kernels){.amx_multiply = te_amx_multiply_reference, .dpas = te_dpas_reference};
}

void te_machine_configure(te_machine *machine, const te_settings *settings) {
  te_settings *own = &machine->settings;
  *own = *settings;
  machine->target = &te_targets[own->target];
  if (own->backend == TILEEMU_BACKEND_AUTO) own->backend = te_backend_best();
  own->numerics = te_numerics_of(own);
  if (own->registers == 0) own->registers = TE_GRF_MAX / 2;
  machine->kernels = kernels_of(own->backend);
  memset(machine->block_plans, 0, sizeof machine->block_plans);
  machine->next_block_plan = 0;
  te_machine_state_changed(machine);
}

void te_machine_init(te_machine *machine, const te_settings *settings, const te_memory *memory) {
  memset(machine, 0, sizeof *machine);
  machine->memory = *memory;
  te_machine_configure(machine, settings);
}

void te_machine_state_changed(te_machine *machine) {
  for (uint32_t tile = 0; tile < TE_TILES; tile++) te_amx_forget(&machine->widened[tile]);
}

void te_machine_settle(te_machine *machine) {
  for (uint32_t tile = 0; machine->is_unsettled && tile < TE_TILES; tile++)
    te_amx_settle(&machine->state.amx.tiles[tile], &machine->widened[tile]);
  machine->is_unsettled = false;
}

/* Each row of ops.def gets its own copy of this, in which all but the machine and the event is constant. */
__attribute__((always_inline)) static inline bool execute_row(te_machine *machine, te_event *event,
                                                              te_form form, te_op_action action,
                                                              te_feature feature, te_execute_fn *function) {
  if (!function || !te_target_has(machine->target, feature))
    return te_raise(event, (te_fault){TILEEMU_FAULT_UD, TE_RULE_FEATURE, {feature, machine->target->id}});
  if (feature != TE_FEATURE_XE) event->amx = te_form_use(form, action, &event->op->amx);
  return function(machine, event);
}

#define TE_OP(NAME, mnemonic, form, action, feature, function, ...)                                          \
  static bool execute_##NAME(te_machine *machine, te_event *event) {                                         \
    return execute_row(machine, event, TE_FORM_##form, TE_ACTION_##action, TE_FEATURE_##feature, function);  \
  }
#include "core/ops.def"

static te_execute_fn *const functions[TE_OPCODE_LIMIT] = {
#define TE_OP(NAME, ...) [TILEEMU_OP_##NAME] = execute_##NAME,
#include "core/ops.def"
};

__attribute__((cold)) static void forget_unused_registers(te_event *event) {
  if (event->fault.rule != TE_RULE_MEMORY ||
      !te_form_has(te_ops[event->op->opcode].form, TE_AMX_OPERAND_STRIDED))
    event->amx = (te_amx_use){0};
}

bool te_step(te_machine *machine, const te_op *op, te_event *event) {
  const te_observer *observer = &machine->observer;
  if (__builtin_expect(machine->is_unsettled, 0)) te_machine_settle(machine);
  if (observer->before) observer->before(observer->context, machine, op);
  memset(event, 0, offsetof(te_event, footprints));
  event->op = op;
  const bool completed = functions[op->opcode](machine, event);
  if (!completed) forget_unused_registers(event);
  if (observer->after) observer->after(observer->context, machine, event);
  return completed;
}
