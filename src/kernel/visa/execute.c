/* Runs inline vISA for a sub-group. Its DPAS and its accesses to memory are ops, like those of the builtins.
 */
#include "kernel/run/collectives.h"
#include "kernel/run/xe_steps.h"
#include "kernel/visa/program.h"

static uint8_t *bytes_of(uint8_t *variables, const te_visa_operand *operand) {
  return operand->kind == TE_VISA_NONE ? NULL : variables + operand->offset;
}

static bool run_dpas(const te_collective *collective, uint8_t *variables,
                     const te_visa_instruction *instruction) {
  const te_visa_operand *sources = instruction->sources;
  const uint8_t *d = te_step_dpas(collective, variables + sources[2].offset, variables + sources[1].offset,
                                  bytes_of(variables, &sources[0]), &instruction->dpas);
  if (d) memcpy(variables + instruction->result.offset, d, te_dpas_sizes_of(&instruction->dpas).d);
  return d != NULL;
}

static bool run_block(const te_collective *collective, uint8_t *variables,
                      const te_visa_instruction *instruction) {
  const te_block_form *form = &instruction->block.form;
  te_op op = {.opcode = form->opcode, .block.shape = form->shape};
  te_block_operands *block = &op.block;
  if (instruction->sources[1].kind == TE_VISA_NONE) {
    if (!te_read_payload(collective, variables + instruction->sources[0].offset, &form->shape, block))
      return false;
    block->x = (int32_t)((uint32_t)block->x + (uint32_t)instruction->block.x);
    block->y = (int32_t)((uint32_t)block->y + (uint32_t)instruction->block.y);
  } else {
    uint64_t given[6];
    for (uint32_t i = 0; i < 6; i++) given[i] = te_visa_read(variables, &instruction->sources[i], 0);
    block->surface =
        (te_surface){given[0], (uint32_t)given[1] + 1, (uint32_t)given[2] + 1, (uint32_t)given[3] + 1};
    block->x = (int32_t)given[4];
    block->y = (int32_t)given[5];
  }
  uint8_t *data = variables + instruction->result.offset;
  const uint8_t *loaded = te_step_block(collective, &op, data);
  if (loaded && form->opcode == TILEEMU_OP_LOAD2D)
    memcpy(data, loaded, form->shape.count * te_block_stride(&form->shape));
  return loaded != NULL;
}

static bool run_access(const te_collective *collective, uint8_t *variables,
                       const te_visa_instruction *instruction, uint32_t enabled) {
  /* A load into nothing is a prefetch. */
  if (instruction->result.kind == TE_VISA_NONE) return true;
  const te_visa_operand *addresses = &instruction->sources[0];
  te_lanes_call call = {instruction->opcode == TE_VISA_STORE, instruction->access.shape, .mask = enabled};
  for (uint32_t i = 0; i < instruction->channels; i++)
    call.addresses[i] = (te_visa_read(variables, addresses, i) * (uint64_t)instruction->access.scale +
                         (uint64_t)instruction->access.offset) &
                        UINT64_MAX >> (64 - te_types[addresses->type].bits);
  return te_step_lanes(collective, &call, variables + instruction->result.offset);
}

static bool run_instruction(const te_collective *collective, uint8_t *variables,
                            const te_visa_instruction *instruction, uint32_t active) {
  if (instruction->opcode < TE_VISA_DPAS) {
    te_visa_compute(variables, instruction, active);
    return true;
  }
  const uint32_t enabled = te_visa_enabled(variables, instruction, active);
  if (instruction->opcode == TE_VISA_DPAS) return run_dpas(collective, variables, instruction);
  if (instruction->opcode == TE_VISA_BLOCK) return !enabled || run_block(collective, variables, instruction);
  return run_access(collective, variables, instruction, enabled);
}

/* Between a variable and the active lanes' frames. A uniform input is that of the first. */
static void move_argument(const te_collective *collective, uint32_t active, const te_frame_slot *slot,
                          bool is_uniform, uint8_t *variable, bool inward) {
  const te_lane_view view = te_slot_view(slot);
  const uint32_t lanes = collective->worker->dispatch.lanes;
  if (!is_uniform && active == UINT32_MAX >> (32 - lanes)) {
    if (inward)
      te_lanes_to_image(collective, slot->offset, view, variable);
    else
      te_image_to_lanes(collective, slot->offset, view, variable);
    return;
  }
  if (is_uniform && inward) active &= -active;
  const uint32_t size = is_uniform ? slot->bytes : view.unit_bytes;
  while (active) {
    const uint32_t lane = te_take_register(&active);
    for (uint32_t at = 0; at < slot->bytes; at += size) {
      uint8_t *in_lane = collective->lanes[lane].frame + slot->offset + at;
      uint8_t *in_variable = is_uniform ? variable : variable + at * lanes + lane * size;
      memcpy(inward ? in_variable : in_lane, inward ? in_lane : in_variable, size);
    }
  }
}

static void move_arguments(const te_collective *collective, const te_visa_program *program, uint32_t active,
                           uint8_t *variables, bool inward) {
  const te_frame_slot *slot = collective->call_site->operands;
  for (const te_visa_argument *argument = program->arguments;
       argument < program->arguments + program->argument_count; argument++) {
    if (argument->form != TE_VISA_LANES && argument->form != TE_VISA_UNIFORM) continue;
    if (inward ? argument->is_input : argument->is_output)
      move_argument(collective, active, slot, argument->form == TE_VISA_UNIFORM, variables + argument->offset,
                    inward);
    slot++;
  }
}

bool te_run_visa(const te_collective *collective) {
  const te_call_site *call_site = collective->call_site;
  uint32_t active = 0;
  for (uint32_t lane = 0; lane < collective->count; lane++)
    active |= (uint32_t)(collective->lanes[lane].call_site == call_site) << lane;
  const te_visa_program *program = te_host_pointer(te_lane_scalar(
      &collective->lanes[__builtin_ctz(active)], &call_site->operands[call_site->operand_count - 1]));
  alignas(TE_GRF_BYTES) uint8_t variables[TE_VISA_MAX_BYTES];
  memset(variables, 0, program->bytes);
  move_arguments(collective, program, active, variables, true);
  for (uint32_t i = 0; i < program->instruction_count; i++)
    if (!run_instruction(collective, variables, &program->instructions[i], active)) return false;
  move_arguments(collective, program, active, variables, false);
  return true;
}
