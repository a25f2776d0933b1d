/* What `tileemu info` says of an Xe target. */
#include "cli/info.h"
#include "core/xe/xe.h"
#include "text/names.h"
#include "text/xe_print.h"
#include <inttypes.h>
#include <stdio.h>

static const char *const block_names[TE_BLOCK_KIND_COUNT] = {[TE_BLOCK_LOAD] = "load",
                                                             [TE_BLOCK_TRANSFORM] = "transform",
                                                             [TE_BLOCK_TRANSPOSE] = "transpose",
                                                             [TE_BLOCK_STORE] = "store",
                                                             [TE_BLOCK_PREFETCH] = "prefetch"};

/* Bit n - 1 stands for n, as in te_block_family. A long even run is "4, 8, ..., 64". */
static void print_set(uint64_t set, int width) {
  uint32_t members[64], count = 0;
  for (uint32_t n = 1; n <= 64; n++)
    if (set >> (n - 1) & 1) members[count++] = n;
  bool even = count > 4;
  for (uint32_t i = 2; i < count; i++) even = even && members[i] - members[i - 1] == members[1] - members[0];
  for (uint32_t i = 0; i < count; i++)
    if (!even || i < 2 || i == count - 1)
      width -= printf("%s%" PRIu32, i == 0 ? "" : even && i > 1 ? ", ..., " : ", ", members[i]);
  printf("%*s", width > 0 ? width : 0, count ? "" : "none");
}

static uint64_t lane_counts(tileemu_rules rules, uint32_t bits, bool block) {
  uint64_t set = 0;
  for (te_lanes_shape shape = {bits, 1, 1, false, block}; shape.count <= TE_MAX_RUN_ELEMENTS; shape.count++)
    set |= (uint64_t)te_lanes_legal(rules, &shape) << (shape.count - 1);
  return set;
}

static void print_machine(const te_xe_target *xe) {
  printf("\n  registers       %d or %d of %d bytes for a thread, out of %" PRIu32 " in a vector engine\n",
         TE_GRF_MAX / 2, TE_GRF_MAX, TE_GRF_BYTES, xe->engine_registers);
  printf("  sub-group       %d lanes\n", TE_SUBGROUP_SIZE);
  printf("  Xe-core         %" PRIu32 " vector and %" PRIu32 " matrix engines\n", xe->vector_engines,
         xe->matrix_engines);
  printf("  local memory    %" PRIu32 " KiB in %" PRIu32 " banks of 4 bytes\n", xe->local_bytes / 1024,
         xe->local_banks);
  printf("  denormals       bf16 and tf32 ones are %s\n",
         xe->keeps_bf16_denormals ? "kept unless flushing is asked for" : "always flushed");
  printf("  cycles          a DPAS issues in %" PRIu32 " for each row, and %" PRIu32 " rows take %" PRIu32
         "; a load takes %" PRIu32 ", a local one %" PRIu32 "\n",
         xe->dpas_cycles_per_row, xe->dpas_rows, xe->dpas_latency[xe->dpas_rows - 1], xe->load_latency,
         xe->local_latency[0]);
}

static void print_type_column(uint32_t set, int width) {
  width -= te_print_types(stdout, set);
  printf("%*s", width > 0 ? width : 1, "");
}

/* One line for the types of A that are like `first`, and the types of B that give this K. */
static void print_dpas_line(const te_xe_target *xe, tileemu_type first, uint32_t k) {
  uint32_t a = 0, b = 0;
  TE_FOR_EACH (type, te_dpas_partners(xe, first)) {
    if (te_types[type].bits == te_types[first].bits) a |= TE_MEMBER(type);
    if (te_dpas_k(type, first) == k) b |= TE_MEMBER(type);
  }
  if (!b || a & (TE_MEMBER(first) - 1)) return; /* an earlier type's line has it */
  fputs("  ", stdout);
  print_type_column(a | TE_MEMBER(first), 8);
  print_type_column(b, 20);
  print_type_column(te_types[first].dpas.sums, 10);
  printf("%" PRIu32 "\n", k);
}

static void print_dpas(const te_xe_target *xe) {
  printf("\ndpas: D (M x %d) = C + A (M x K) * B (K x %d), with M from 1 to %" PRIu32 "; C may be null\n",
         TE_DPAS_COLUMNS, TE_DPAS_COLUMNS, xe->dpas_rows);
  printf("  %-8s%-20s%-10sK\n", "A", "B", "C and D");
  TE_FOR_EACH (type, xe->dpas_types)
    for (uint32_t k = TE_DPAS_DEPTH; k <= TE_DPAS_MAX_K; k *= 2) print_dpas_line(xe, type, k);
}

static void print_blocks(tileemu_target target, tileemu_rules rules) {
  const te_xe_target *xe = te_xe_target_of(target);
  uint32_t shapes = 0;
  printf("\n2D blocks under the %s rules\n  %-10s %-5s %-21s%-21scount\n", te_rules_names.name(rules), "",
         "bits", "height", "width");
  te_block_family family;
  for (uint32_t i = 0; te_block_family_at(target, rules, i, &family); i++) {
    printf("  %-10s %-5" PRIu32 " ", block_names[family.kind], family.element_bits);
    print_set(family.heights, 21);
    print_set(family.widths, 21);
    print_set(family.counts, 0);
    putchar('\n');
    shapes += te_block_family_size(&family);
  }
  printf("  %" PRIu32 " shapes. A surface's base is a multiple of %d, its width at least %d, and its pitch a "
         "multiple of %" PRIu32 ".\n",
         shapes, TE_SURFACE_ALIGNMENT, TE_SURFACE_MIN_WIDTH, xe->pitch_multiple);
}

void te_print_xe_info(tileemu_target target, tileemu_rules rules) {
  print_machine(te_xe_target_of(target));
  print_dpas(te_xe_target_of(target));
  print_blocks(target, rules);
  printf("\ngather and scatter: 1 to %d lanes\n  %-5s %-21sin a .block\n", TE_MAX_LANES, "bits",
         "elements for a lane");
  for (uint32_t bits = 8; bits <= 64; bits *= 2) {
    printf("  %-5" PRIu32 " ", bits);
    print_set(lane_counts(rules, bits, false), 21);
    print_set(lane_counts(rules, bits, true), 0);
    putchar('\n');
  }
  printf("\nload_matrix and store_matrix: up to %d elements for each lane, %d in a tile\n",
         TE_MAX_LANE_ELEMENTS, TE_MAX_TILE_ELEMENTS);
  puts("\nsdot, udot, sudot and their accsat forms: packed 4x8, or 2, 3, 4, 8 or 16 components of 8 to 64 "
       "bits");
}

static json_t *set_json(uint64_t set) {
  json_t *members = json_array();
  for (uint32_t n = 1; n <= 64; n++)
    if (set >> (n - 1) & 1) te_info_append(&members, json_integer(n));
  return members;
}

static json_t *dpas_json(const te_xe_target *xe) {
  json_t *forms = json_array();
  TE_FOR_EACH (a, xe->dpas_types)
    TE_FOR_EACH (b, te_dpas_partners(xe, a)) {
      json_t *sums = json_array();
      TE_FOR_EACH (sum, te_dpas_sums(xe, b, a)) te_info_append(&sums, json_string(te_types[sum].name));
      te_info_append(&forms,
                     json_pack("{ss ss so si si si}", "a", te_types[a].name, "b", te_types[b].name, "c_and_d",
                               sums, "max_m", xe->dpas_rows, "n", TE_DPAS_COLUMNS, "k", te_dpas_k(b, a)));
    }
  return forms;
}

static json_t *blocks_json(tileemu_target target, tileemu_rules rules) {
  json_t *blocks = json_array();
  te_block_form form;
  for (uint32_t i = 0; te_block_form_at(target, rules, i, &form); i++) {
    const te_block_shape *shape = &form.shape;
    te_info_append(&blocks,
                   json_pack("{ss si si si si}", "kind", block_names[te_block_kind_of(form.opcode, shape)],
                             "bits", shape->element_bits, "height", shape->height, "width", shape->width,
                             "count", shape->count));
  }
  return blocks;
}

static json_t *lanes_json(tileemu_rules rules) {
  json_t *widths = json_array();
  for (uint32_t bits = 8; bits <= 64; bits *= 2)
    te_info_append(&widths, json_pack("{si si so so}", "bits", bits, "max_lanes", TE_MAX_LANES, "counts",
                                      set_json(lane_counts(rules, bits, false)), "block_counts",
                                      set_json(lane_counts(rules, bits, true))));
  return widths;
}

static json_t *cycles_json(const te_xe_target *xe) {
  json_t *latencies = json_array();
  for (uint32_t i = 0; i < xe->dpas_rows; i++) te_info_append(&latencies, json_integer(xe->dpas_latency[i]));
  return json_pack("{si so si s[ii] si}", "dpas_issue_per_row", xe->dpas_cycles_per_row, "dpas_latency",
                   latencies, "load_latency", xe->load_latency, "local_latency", xe->local_latency[0],
                   xe->local_latency[1], "alu_latency", xe->alu_latency);
}

json_t *te_xe_info_json(tileemu_target target, tileemu_rules rules) {
  const te_xe_target *xe = te_xe_target_of(target);
  /* clang-format off */
  return json_pack("{ss s[ii] si si si si si si sb so so so s{si si si si si} so s{si si}}",
      "rules", te_rules_names.name(rules),
      "registers", TE_GRF_MAX / 2, TE_GRF_MAX,
      "register_bytes", TE_GRF_BYTES,
      "subgroup_size", TE_SUBGROUP_SIZE,
      "vector_engines", xe->vector_engines,
      "matrix_engines", xe->matrix_engines,
      "local_bytes", xe->local_bytes,
      "local_banks", xe->local_banks,
      "keeps_bf16_denormals", xe->keeps_bf16_denormals,
      "cycles", cycles_json(xe),
      "dpas", dpas_json(xe),
      "blocks", blocks_json(target, rules),
      "surface", "base_multiple", TE_SURFACE_ALIGNMENT, "min_width", TE_SURFACE_MIN_WIDTH,
                 "max_size", TE_SURFACE_MAX_SIZE, "pitch_multiple", xe->pitch_multiple,
                 "transpose_pitch_multiple", xe->transpose_pitch_multiple,
      "gather_scatter", lanes_json(rules),
      "local_matrix", "max_lane_elements", TE_MAX_LANE_ELEMENTS, "max_tile_elements", TE_MAX_TILE_ELEMENTS);
  /* clang-format on */
}
