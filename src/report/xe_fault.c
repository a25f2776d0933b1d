/* Explains an Xe fault: the rule, and the nearest ops that would be legal. */
#include "core/xe/xe.h"
#include "report/xe_words.h"
#include "text/names.h"
#include "text/xe_print.h"
#include <inttypes.h>

enum { SUGGESTIONS = 3 };

/* The numbers of the closest candidates so far, closest first. */
typedef struct nearest {
  uint32_t count, index[SUGGESTIONS];
  double distance[SUGGESTIONS];
} nearest;

static void consider(nearest *best, uint32_t index, double distance) {
  if (best->count < SUGGESTIONS)
    best->count++;
  else if (distance >= best->distance[SUGGESTIONS - 1])
    return;
  uint32_t place = best->count - 1;
  for (; place > 0 && best->distance[place - 1] > distance; place--) {
    best->index[place] = best->index[place - 1];
    best->distance[place] = best->distance[place - 1];
  }
  best->index[place] = index;
  best->distance[place] = distance;
}

static double ratio(uint32_t wanted, uint32_t offered) {
  if (wanted == 0) wanted = 1;
  return wanted > offered ? (double)wanted / offered : (double)offered / wanted;
}

/* Another size is the smallest change to a kernel. Next is another element, since a 16-bit transpose, say, is
 * done as a 32-bit one. */
static double block_distance(const te_block_shape *wanted, const te_block_shape *offered) {
  const bool same_layout = wanted->transform == offered->transform && wanted->transpose == offered->transpose;
  return ratio(wanted->height, offered->height) * ratio(wanted->width, offered->width) *
         ratio(wanted->count, offered->count) * (same_layout ? 1 : 12) *
         (wanted->element_bits == offered->element_bits
              ? 1
              : 2.5 * ratio(wanted->element_bits, offered->element_bits));
}

static void explain_block(FILE *out, const te_settings *settings, const te_op *op) {
  te_block_form form = {op->opcode, op->block.shape};
  te_print_block_form(out, &form);
  fprintf(out, " is not a block shape of %s under the %s rules", te_targets[settings->target].name,
          te_rules_names.name(settings->rules));
  for (uint32_t rules = 0; rules < TE_RULE_SET_COUNT; rules++) {
    if (!te_block_legal(settings->target, (tileemu_rules)rules, op->opcode, &op->block.shape)) continue;
    fprintf(out, "; --rules %s allows it", te_rules_names.name(rules));
    break;
  }
  nearest best = {0};
  for (uint32_t i = 0; te_block_form_at(settings->target, settings->rules, i, &form); i++)
    if (form.opcode == op->opcode) consider(&best, i, block_distance(&op->block.shape, &form.shape));
  for (uint32_t i = 0; i < best.count; i++) {
    te_block_form_at(settings->target, settings->rules, best.index[i], &form);
    fputs(i ? ", " : "\n  nearest legal: ", out);
    te_print_block_form(out, &form);
  }
}

/* Every choice of four types has a number. */
static te_dpas_form dpas_types_at(uint32_t index) {
  const uint32_t n = TE_TYPE_COUNT;
  return (te_dpas_form){(tileemu_type)(index % n), (tileemu_type)(index / n % n),
                        (tileemu_type)(index / n / n % n), (tileemu_type)(index / n / n / n), 0};
}

static double type_distance(tileemu_type wanted, tileemu_type offered) {
  if (wanted == offered) return 0;
  return 4 + (te_types[wanted].bits != te_types[offered].bits) +
         0.5 * (te_types[wanted].type_class != te_types[offered].type_class);
}

static void suggest_dpas_types(FILE *out, const te_xe_target *target, const te_dpas_operands *dpas) {
  nearest best = {0};
  for (uint32_t i = 0; i < TE_TYPE_COUNT * TE_TYPE_COUNT * TE_TYPE_COUNT * TE_TYPE_COUNT; i++) {
    const te_dpas_form form = dpas_types_at(i);
    const uint32_t sums = te_dpas_sums(target, form.b, form.a);
    if (!te_set_has(sums, form.d) || (dpas->null_c ? form.c != form.d : !te_set_has(sums, form.c))) continue;
    consider(&best, i,
             2 * (type_distance(dpas->a.type, form.a) + type_distance(dpas->b.type, form.b)) +
                 type_distance(dpas->d.type, form.d) +
                 (dpas->null_c ? 0 : type_distance(dpas->c.type, form.c)));
  }
  for (uint32_t i = 0; i < best.count; i++) {
    const te_dpas_form form = dpas_types_at(best.index[i]);
    fprintf(out, "%s(%s, %s, %s, %s)", i ? ", " : "\n  nearest legal (D, C, B, A): ", te_types[form.d].name,
            dpas->null_c ? "null" : te_types[form.c].name, te_types[form.b].name, te_types[form.a].name);
  }
}

static void explain_dpas_types(FILE *out, const te_target *target, const te_dpas_operands *dpas) {
  const char *const a = te_types[dpas->a.type].name, *const b = te_types[dpas->b.type].name;
  const uint32_t sums = te_dpas_sums(target->xe, dpas->b.type, dpas->a.type);
  if (sums) {
    const bool d_suits = te_set_has(sums, dpas->d.type);
    fprintf(out, "%c is %s, which cannot hold sums of %s times %s", d_suits ? 'C' : 'D',
            te_types[d_suits ? dpas->c.type : dpas->d.type].name, a, b);
  } else {
    const uint32_t partners = te_dpas_partners(target->xe, dpas->a.type);
    fprintf(out, "A is %s and B is %s, but %s multiplies ", a, b, target->name);
    fputs(partners ? "that A only by: " : "only: ", out);
    te_print_types(out, partners ? partners : target->xe->dpas_types);
    for (const te_xe_target *other = te_xe_targets; other < te_xe_targets + TE_XE_TARGET_COUNT; other++)
      if (te_dpas_sums(other, dpas->b.type, dpas->a.type))
        fprintf(out, "; --target %s allows it", te_targets[other->id].name);
  }
  suggest_dpas_types(out, target->xe, dpas);
}

static void explain_dpas_shape(FILE *out, uint32_t rows, uint32_t most) {
  fprintf(out, "the depth is always 8, and there are 1 to %" PRIu32 " rows\n  nearest legal: dpas.8x%" PRIu32,
          most,
          rows < 1      ? 1
          : rows > most ? most
                        : rows);
}

static void explain_lanes(FILE *out, tileemu_rules rules, const te_lanes_shape *shape) {
  te_lanes_shape other = *shape;
  other.count = 1;
  if (!te_is_element_width(shape->element_bits)) {
    fputs("an element is b8, b16, b32 or b64", out);
  } else if (shape->lanes - 1 >= (shape->block ? 1U : TE_MAX_LANES)) {
    fprintf(out, "there are %" PRIu32 " lanes, but %s", shape->lanes,
            shape->block ? ".block has one" : "a message has 1 to 32");
  } else if (!te_lanes_legal(rules, &other)) {
    fputs(shape->widened ? ".widen is for b8 and b16, without .block"
                         : "under the hw rules .block needs b32 or b64",
          out);
  } else {
    fprintf(out, "a lane cannot move %" PRIu32 " elements of %" PRIu32 " bits under the %s rules",
            shape->count, shape->element_bits, te_rules_names.name(rules));
    nearest best = {0};
    for (; other.count <= TE_MAX_RUN_ELEMENTS; other.count++)
      if (te_lanes_legal(rules, &other)) consider(&best, other.count, ratio(shape->count, other.count));
    for (uint32_t i = 0; i < best.count; i++)
      fprintf(out, "%scount=%" PRIu32, i ? ", " : "\n  nearest legal: ", best.index[i]);
  }
}

const char *te_dot_reason(te_dot_error error) {
  static const char *const reasons[] = {
      [TE_DOT_NOT_INTEGER] = "every operand must be an integer of 8, 16, 32 or 64 bits",
      [TE_DOT_COMPONENTS] = "a vector has 2, 3, 4, 8 or 16 components",
      [TE_DOT_FORMAT_MISSING] =
          "scalar operands need the packed format, .4x8, and vectors their length, as in .v4",
      [TE_DOT_FORMAT_ON_VECTOR] = "the packed format, .4x8, is only for scalar operands",
      [TE_DOT_PACKED_WIDTH] = "packed operands have 32 bits",
      [TE_DOT_TYPES_DIFFER] = "the two vectors must have one type, or for sudot one width",
      [TE_DOT_NOT_UNSIGNED] =
          "udot needs unsigned types for its result and vectors, and sudot for its second vector",
      [TE_DOT_RESULT_NARROW] = "the result may not be narrower than a component",
      [TE_DOT_ACCUMULATOR_TYPE] = "the accumulator must have the result's type"};
  return reasons[error];
}

static void explain_dot(FILE *out, const te_op *op) {
  const te_dot_form form = te_dot_form_of(op);
  fputs(te_dot_reason(te_dot_check(&form)), out);
}

static void explain_range(FILE *out, uint64_t offset, uint64_t bytes, uint64_t registers) {
  const uint64_t last = (offset + bytes - 1) / TE_GRF_BYTES;
  fprintf(out,
          "an operand of %" PRIu64 " bytes from r%" PRIu64 " reaches r%" PRIu64
          ", but the last register is r%" PRIu64,
          bytes, offset / TE_GRF_BYTES, last, registers - 1);
  if (last < TE_GRF_MAX) fputs("\n  a thread can have 256: in a trace, say .registers 256", out);
}

static void explain_alignment(FILE *out, uint32_t offset, uint32_t multiple, char letter) {
  if (letter == 'O')
    fputs("the offsets", out);
  else
    fputc(letter, out);
  fprintf(out, " must start on a multiple of %" PRIu32 " bytes, not at ", multiple);
  te_print_xe_register(out, offset);
  fputs("\n  nearest legal: ", out);
  te_print_xe_register(out, offset - offset % multiple);
}

static void explain_matrix(FILE *out, te_xe_rule rule, const te_matrix_operands *matrix) {
  if (rule == TE_XE_MATRIX_LAYOUT)
    fprintf(out, "a matrix has 1 to %d rows and columns, and its blocks must divide both",
            TE_MAX_MATRIX_SIDE);
  else if (rule == TE_XE_MATRIX_BLOCKS)
    fprintf(out, "the tile touches more than %d blocks of the layout; move it in parts", TE_MAX_FOOTPRINTS);
  else if (!te_is_element_width(matrix->element_bits))
    fputs("an element is b8, b16, b32 or b64", out);
  else
    fprintf(out, "the tile has %" PRIu64 " elements, but a sub-group moves 1 to %d, such as 16x16 or 8x32",
            (uint64_t)matrix->height * matrix->width, TE_MAX_TILE_ELEMENTS);
}

void te_print_xe_rule(FILE *out, const te_fault_report *report) {
  const te_op *op = &report->op;
  const te_target *target = &te_targets[report->settings.target];
  const uint64_t *values = report->fault.values;
  const te_xe_rule rule = (te_xe_rule)values[0];
  switch (rule) {
  case TE_XE_REGISTER_RANGE:
    explain_range(out, values[1], values[2], values[3]);
    break;
  case TE_XE_ALIGNMENT:
    explain_alignment(out, (uint32_t)values[1], (uint32_t)values[2], (char)values[3]);
    break;
  case TE_XE_DPAS_SHAPE:
    explain_dpas_shape(out, op->dpas.rows, target->xe->dpas_rows);
    break;
  case TE_XE_DPAS_TYPES:
    explain_dpas_types(out, target, &op->dpas);
    break;
  case TE_XE_BLOCK_SHAPE:
    explain_block(out, &report->settings, op);
    break;
  case TE_XE_LANES_SHAPE:
    explain_lanes(out, report->settings.rules, &op->lanes.shape);
    break;
  case TE_XE_OFFSET_TYPE:
    fprintf(out, "the offsets are %s, but must be integers of 16, 32 or 64 bits",
            te_types[op->lanes.offsets.type].name);
    break;
  case TE_XE_MATRIX_LAYOUT:
  case TE_XE_MATRIX_TILE:
  case TE_XE_MATRIX_BLOCKS:
    explain_matrix(out, rule, &op->matrix);
    break;
  case TE_XE_DOT_FORM:
    explain_dot(out, op);
    break;
  case TE_XE_DOT_LANES:
    fprintf(out, "there are %" PRIu32 " lanes, but an instruction has 1 to 32", op->dot.lanes);
    break;
  case TE_XE_LOCAL_RANGE:
    fprintf(out,
            "%" PRIu64 " bytes at slm[%" PRId64 "] do not lie in the %" PRIu64
            " bytes of shared local memory; on the hardware that is undefined",
            values[2], (int64_t)values[1], values[3]);
    break;
  }
}
