/* Runs one trace under all four floating-point models of DPAS at once, and measures how far they part. */
#include "trace/xe_models.h"
#include "core/xe/xe.h"
#include <math.h>
#include <stdlib.h>

enum { FILE_BYTES = TE_GRF_MAX * TE_GRF_BYTES };

te_models *te_models_create(const te_overrides *overrides, const te_limits *limits) {
  te_models *models = calloc(1, sizeof *models);
  if (!models) return NULL;
  for (uint32_t i = 0; i < TE_DPAS_MODELS; i++) {
    te_overrides own = *overrides;
    own.settings.numerics = te_dpas_models[i];
    te_replay_init(&models->replays[i], &own, limits, NULL);
  }
  return models;
}

static void measure(te_model_distance *distance, tileemu_type type, uint64_t bits, uint64_t exact_bits,
                    double exact) {
  const double value = te_to_double(type, bits), error = fabs(value - exact);
  distance->differing++;
  if (!isfinite(error)) {
    distance->not_finite++;
    return;
  }
  const uint64_t ulp = te_ulp_distance(type, bits, exact_bits);
  if (ulp > distance->ulp) distance->ulp = ulp;
  distance->absolute = fmax(distance->absolute, error);
  if (exact != 0) distance->relative = fmax(distance->relative, error / fabs(exact));
}

static void count_results(te_models *models, uint64_t offset, tileemu_type type) {
  for (uint32_t i = 0; i < TE_RESULT_BYTES * 8U / te_types[type].bits; i++) {
    const uint64_t exact_bits =
        te_element_get(type, models->replays[0].thread->machine.state.grf + offset, i);
    const double exact = te_to_double(type, exact_bits);
    models->results++;
    if (isfinite(exact)) models->largest = fmax(models->largest, fabs(exact));
    for (uint32_t model = 1; model < TE_DPAS_MODELS; model++) {
      const uint64_t bits =
          te_element_get(type, models->replays[model].thread->machine.state.grf + offset, i);
      if (bits != exact_bits) measure(&models->distances[model], type, bits, exact_bits, exact);
    }
  }
}

static void finish_range(te_models *models, uint64_t offset, uint64_t size) {
  if (offset >= FILE_BYTES || size == 0) return;
  for (uint64_t at = offset - offset % TE_RESULT_BYTES; at < offset + size && at < FILE_BYTES;
       at += TE_RESULT_BYTES) {
    if (models->unfinished[at / TE_RESULT_BYTES].waiting)
      count_results(models, at, models->unfinished[at / TE_RESULT_BYTES].type);
    models->unfinished[at / TE_RESULT_BYTES].waiting = false;
  }
}

static void mark(te_models *models, te_register_range range, bool waiting, tileemu_type type) {
  for (uint32_t at = range.offset; at < range.offset + range.size; at += TE_RESULT_BYTES) {
    models->unfinished[at / TE_RESULT_BYTES].waiting = waiting;
    models->unfinished[at / TE_RESULT_BYTES].type = type;
  }
}

static bool is_float_dpas(const te_op *op) {
  return op->opcode == TILEEMU_OP_DPAS && te_types[op->dpas.d.type].type_class == TE_FLOAT;
}

static void before_op(te_models *models, const te_op *op) {
  const te_thread *thread = models->replays[0].thread;
  if (!thread || !te_opcode_is_xe(op->opcode) ||
      te_xe_validate(&thread->machine.settings, op).kind != TILEEMU_OK)
    return;
  const te_register_use use = te_xe_register_use(op);
  if (is_float_dpas(op)) mark(models, use.read[0], false, TILEEMU_F32);
  finish_range(models, use.written.offset, use.written.size);
  for (uint32_t i = 0; i < 3; i++) finish_range(models, use.read[i].offset, use.read[i].size);
}

bool te_models_apply(te_models *models, const te_record *record, te_error *error) {
  const te_record_kind kind = record->kind;
  if (kind == TE_RECORD_OP) before_op(models, &record->op);
  if (kind == TE_RECORD_THREAD || kind == TE_RECORD_THREAD_END) te_models_finish(models);
  if ((kind == TE_RECORD_WRITE || kind == TE_RECORD_EXPECT) && record->data.space == TE_SPACE_REGISTERS)
    finish_range(models, record->data.where.address, te_data_size(&record->data));
  for (uint32_t i = 0; i < TE_DPAS_MODELS; i++) {
    if (te_replay_apply(&models->replays[i], record, error) != TE_OUTCOME_ERROR) continue;
    te_error_prefix(error, "cannot compare the models of DPAS: ");
    return false;
  }
  const te_event *event = &models->replays[0].event;
  if (kind == TE_RECORD_OP && is_float_dpas(&record->op) && event->fault.kind == TILEEMU_OK)
    mark(models, event->xe.registers.written, true, record->op.dpas.d.type);
  return true;
}

void te_models_finish(te_models *models) {
  finish_range(models, 0, FILE_BYTES);
}

void te_models_free(te_models *models) {
  for (uint32_t i = 0; models && i < TE_DPAS_MODELS; i++) te_replay_free(&models->replays[i]);
  free(models);
}
