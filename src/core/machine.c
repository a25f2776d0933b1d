/* Setting a machine up, and the one path that every instruction takes. */
#include "core/machine.h"
#include "core/amx/amx.h"
#include "core/xe/xe.h"
#include "num/backend.h"
#include <stddef.h>
#include <string.h>

static te_execute_fn *const functions[TE_OPCODE_LIMIT] = {
#define TE_OP(NAME, mnemonic, form, feature, function, ...) [TILEEMU_OP_##NAME] = (function),
#include "core/ops.def"
};

bool te_numerics_suit(tileemu_numerics numerics, tileemu_target target) {
  return numerics == TILEEMU_NUMERICS_DEFAULT ||
         (numerics >= TILEEMU_NUMERICS_EXACT) == te_target_has(&te_targets[target], TE_FEATURE_XE);
}

tileemu_numerics te_numerics_of(const te_settings *settings) {
  if (settings->numerics != TILEEMU_NUMERICS_DEFAULT) return settings->numerics;
  return te_target_has(&te_targets[settings->target], TE_FEATURE_XE) ? TILEEMU_NUMERICS_EXACT
                                                                     : TILEEMU_NUMERICS_SILICON;
}

static void choose_kernels(te_machine *machine) {
  machine->amx_multiply = te_amx_multiply_reference;
  machine->amx_load = NULL;
  if (!te_target_has(machine->target, TE_FEATURE_TILE)) return;
#if defined(__x86_64__)
  if (machine->settings.backend == TILEEMU_BACKEND_AVX2) {
    machine->amx_multiply = te_amx_multiply_avx2;
    machine->amx_load = te_amx_load_avx2;
  } else if (machine->settings.backend == TILEEMU_BACKEND_AVX512) {
    machine->amx_multiply = te_backend_has_fast_bf16() ? te_amx_multiply_avx512_bf16 : te_amx_multiply_avx512;
    machine->amx_load = te_amx_load_avx512;
  }
#elif defined(__aarch64__)
  if (machine->settings.backend == TILEEMU_BACKEND_NEON) machine->amx_multiply = te_amx_multiply_neon;
#endif
}

void te_machine_configure(te_machine *machine, const te_settings *settings) {
  te_settings *own = &machine->settings;
  *own = *settings;
  machine->target = &te_targets[own->target];
  if (own->backend == TILEEMU_BACKEND_AUTO) own->backend = te_backend_best();
  own->numerics = te_numerics_of(own);
  if (own->registers == 0) own->registers = TE_GRF_MAX / 2;
  choose_kernels(machine);
  te_machine_state_changed(machine);
}

void te_machine_init(te_machine *machine, const te_settings *settings, const te_memory *memory) {
  memset(machine, 0, sizeof *machine);
  machine->memory = *memory;
  te_machine_configure(machine, settings);
}

void te_machine_observe(te_machine *machine, te_observer observer) {
  if (machine->observer_count == TE_MAX_OBSERVERS)
    __builtin_trap(); /* a front end's mistake, never input's */
  machine->observers[machine->observer_count++] = observer;
}

void te_machine_state_changed(te_machine *machine) {
  for (uint32_t tile = 0; tile < TE_TILES; tile++) machine->widened[tile].form = 0;
}

static bool execute(te_machine *machine, te_event *event) {
  const tileemu_opcode opcode = event->op->opcode;
  const te_feature feature = te_ops[opcode].feature;
  if (te_target_has(machine->target, feature)) return functions[opcode](machine, event);
  return te_raise(event, (te_fault){TILEEMU_FAULT_UD, TE_RULE_FEATURE, {feature, machine->target->id}});
}

bool te_step(te_machine *machine, const te_op *op, te_event *event) {
  const te_observer *const observers = machine->observers, *const end = observers + machine->observer_count;
  for (const te_observer *observer = observers; observer < end; observer++)
    if (observer->before) observer->before(observer->context, machine, op);
  memset(event, 0, offsetof(te_event, footprints));
  event->op = op;
  const bool completed = execute(machine, event);
  for (const te_observer *observer = observers; observer < end; observer++)
    observer->after(observer->context, machine, event);
  return completed;
}
