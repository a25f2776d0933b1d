/* The alignment of Xe accesses to memory: what the hardware needs, and what Intel's extensions of OpenCL and
 * SPIR-V ask for beyond it. */
#include "core/xe/xe.h"
#include "observe/check/parts.h"

/* From cl_intel_subgroups, cl_intel_subgroup_local_block_io and cl_intel_subgroup_2d_block_io. */
enum { BLOCK_MULTIPLE = 4, STRICT_BLOCK_MULTIPLE = 16, PORTABLE_PITCH_MULTIPLE = 16 };

static bool follows_extensions(const te_checker *checker, const te_machine *machine) {
  return machine->settings.rules != TILEEMU_RULES_HW || checker->host->in_extension;
}

static bool is_aligned(te_checker *checker, const te_event *event, uint64_t address, uint32_t multiple,
                       uint32_t lane) {
  if (address % multiple == 0) return true;
  te_log_finding(&checker->log,
                 &(te_finding){TE_FINDING_MISALIGNED_MESSAGE, event->op->site,
                               .misaligned_message = {address, event->access, multiple, lane, event->local}});
  return false;
}

static void check_block(te_checker *checker, const te_event *event, bool by_extension) {
  const bool strict = by_extension && (event->local || event->access == TE_ACCESS_WRITE);
  if (event->footprint_count)
    is_aligned(checker, event, event->footprints[0].address, strict ? STRICT_BLOCK_MULTIPLE : BLOCK_MULTIPLE,
               TE_WHOLE_BLOCK);
}

/* The event has a footprint for each enabled lane, since a gather may have overwritten its own offsets. */
static void check_lanes(te_checker *checker, const te_event *event) {
  const te_lanes_operands *lanes = &event->op->lanes;
  uint32_t left = lanes->mask;
  for (uint32_t i = 0; i < event->footprint_count; i++, left &= left - 1)
    if (!is_aligned(checker, event, event->footprints[i].address, lanes->shape.element_bits / 8,
                    (uint32_t)__builtin_ctz(left)))
      return;
}

static void check_pitch(te_checker *checker, const te_machine *machine, const te_event *event) {
  const uint32_t pitch = event->op->block.surface.pitch;
  if (pitch % PORTABLE_PITCH_MULTIPLE && follows_extensions(checker, machine) &&
      !(event->notes & TE_NOTE_SURFACE_RULE))
    te_log_finding(&checker->log, &(te_finding){TE_FINDING_UNPORTABLE_PITCH, event->op->site,
                                                .unportable_pitch = {pitch, PORTABLE_PITCH_MULTIPLE}});
}

void te_check_alignment(te_checker *checker, const te_machine *machine, const te_event *event) {
  const te_op *op = event->op;
  const te_form form = te_ops[op->opcode].form;
  if (event->fault.kind != TILEEMU_OK) return;
  if (form == TE_FORM_BLOCK)
    check_pitch(checker, machine, event);
  else if (form == TE_FORM_MATRIX && op->matrix.block_io)
    check_block(checker, event, false);
  else if (form == TE_FORM_LANES && op->lanes.shape.block)
    check_block(checker, event, follows_extensions(checker, machine));
  else if (form == TE_FORM_LANES)
    check_lanes(checker, event);
}
