/* Follows data into, between and out of the Xe registers. */
#include "core/xe/xe.h"
#include "observe/check/parts.h"

/* A bit for each byte of one register that lies in the range. */
static uint64_t bytes_within(te_register_range range, uint32_t number) {
  const uint32_t start = number * TE_GRF_BYTES;
  return te_low_bits(range.offset + range.size - start) &
         ~te_low_bits(range.offset > start ? range.offset - start : 0);
}

/* The first undefined byte of the range, or UINT32_MAX. */
static uint32_t first_undefined(const te_xe_check_state *xe, te_register_range range) {
  for (uint32_t number = te_first_register(range); number < te_end_register(range); number++) {
    const uint64_t undefined =
        xe->undefined[number] ? xe->undefined[number] & bytes_within(range, number) : 0;
    if (undefined) return number * TE_GRF_BYTES + (uint32_t)__builtin_ctzll(undefined);
  }
  return UINT32_MAX;
}

/* Takes the unread result that a register is part of off all its registers. */
static te_result_state *detach_result(te_xe_check_state *xe, uint32_t number) {
  const uint32_t first = xe->registers[number].result_first, count = xe->registers[number].result_count;
  for (uint32_t i = first; i < first + count; i++) xe->registers[i].result_count = 0;
  return &xe->registers[first].result;
}

/* Reading any part of a result is enough: an edge block stores fewer rows than it computes. */
static void read_results(te_xe_check_state *xe, te_register_range range, bool accumulates) {
  for (uint32_t number = te_first_register(range); number < te_end_register(range); number++) {
    if (!xe->registers[number].result_count) continue;
    te_result_state *result = detach_result(xe, number);
    if (accumulates) result->unread = false;
    te_result_read(result);
  }
}

/* `op` is NULL for a write from outside, which may stand for instructions that read the registers first. */
static void write_range(te_checker *checker, te_register_range range, const te_op *op, uint64_t load) {
  te_xe_check_state *xe = &checker->state.xe;
  for (uint32_t number = te_first_register(range); number < te_end_register(range); number++) {
    te_register_state *state = &xe->registers[number];
    if (state->result_count) {
      const bool whole =
          state->result_first * TE_GRF_BYTES >= range.offset &&
          (state->result_first + state->result_count) * TE_GRF_BYTES <= range.offset + range.size;
      te_result_state *result = detach_result(xe, number);
      if (op && whole)
        te_check_result_destroyed(checker, result, (te_noted_register){TE_SPACE_REGISTERS, number}, op);
      result->unread = false;
    }
    state->written = true;
    state->load = load;
    if (xe->undefined[number]) xe->undefined[number] &= ~bytes_within(range, number);
  }
}

static void note_result(te_xe_check_state *xe, te_register_range range, te_site site) {
  const uint32_t first = te_first_register(range), end = te_end_register(range);
  for (uint32_t number = first; number < end; number++) {
    xe->registers[number].result_first = (uint16_t)first;
    xe->registers[number].result_count = (uint16_t)(end - first);
  }
  xe->registers[first].result.unread = true;
  xe->registers[first].result.site = site;
}

void te_check_registers_set(te_checker *checker, uint32_t offset, uint32_t size) {
  write_range(checker, (te_register_range){offset, size}, NULL, 0);
}

void te_check_registers_read(te_checker *checker, uint32_t offset, uint32_t size) {
  read_results(&checker->state.xe, (te_register_range){offset, size}, false);
}

static void report_unwritten(te_checker *checker, const te_op *op, char operand, uint32_t number) {
  te_log_finding(&checker->log, &(te_finding){TE_FINDING_UNWRITTEN_REGISTER, op->site,
                                              .unwritten_register = {operand, number}});
}

/* The first register of the range that nothing has written, or UINT32_MAX. */
static uint32_t first_unwritten(const te_checker *checker, te_register_range range) {
  if (!checker->host->sees_all) return UINT32_MAX;
  for (uint32_t number = te_first_register(range); number < te_end_register(range); number++)
    if (!checker->state.xe.registers[number].written) return number;
  return UINT32_MAX;
}

static void check_written(te_checker *checker, const te_op *op, const te_register_use *use) {
  for (uint32_t i = 0; i < 3; i++) {
    const uint32_t number = first_unwritten(checker, use->read[i]);
    if (number == UINT32_MAX) continue;
    report_unwritten(checker, op, "CBA"[i], number);
    return;
  }
}

static te_site trace_register_byte(const te_checker *checker, const te_machine *machine, uint32_t byte,
                                   te_noted_element *noted) {
  const te_xe_check_state *xe = &checker->state.xe;
  const uint64_t load = xe->registers[byte / TE_GRF_BYTES].load;
  noted->holder = (te_noted_register){TE_SPACE_REGISTERS, byte / TE_GRF_BYTES};
  if (load == 0 || xe->load_count - load >= TE_RECENT_LOADS) return 0;
  const te_op *op = &xe->loads[load % TE_RECENT_LOADS];
  /* A gather's offsets may have changed since. */
  noted->has_address = op->opcode != TILEEMU_OP_GATHER &&
                       te_xe_byte_link(machine, op, byte, &noted->address) == TE_LINK_MEMORY;
  noted->local = op->opcode == TILEEMU_OP_LOAD_MATRIX;
  return op->site;
}

static te_site trace_byte(const te_check_product *product, uint32_t byte, te_noted_element *noted) {
  return trace_register_byte(product->checker, product->machine, byte, noted);
}

void te_checker_before(te_checker *checker, const te_machine *machine, const te_op *op) {
  if (op->opcode != TILEEMU_OP_DPAS) return;
  const te_dpas_operands *dpas = &op->dpas;
  /* An unsigned sum that has wrapped looks like any small one, so only C can tell. */
  checker->state.xe.near_unsigned_limit = false;
  if (dpas->d.type != TILEEMU_U32 || dpas->null_c || dpas->rows > TE_DPAS_MAX_ROWS ||
      dpas->c.offset > sizeof machine->state.grf - (size_t)dpas->rows * TE_GRF_BYTES)
    return;
  checker->state.xe.near_unsigned_limit =
      te_any_near(machine->state.grf + dpas->c.offset, dpas->rows * TE_GRF_BYTES, 0U - TE_OVERFLOW_REACH);
}

static te_check_operand operand_of(const te_checker *checker, const te_machine *machine,
                                   te_register_range range, tileemu_type type) {
  const te_xe_check_state *xe = &checker->state.xe;
  return (te_check_operand){type, machine->state.grf,
                            first_undefined(xe, range) == UINT32_MAX ? NULL : xe->undefined, range.offset};
}

static void check_dpas(te_checker *checker, const te_machine *machine, const te_op *op,
                       const te_register_use *use) {
  const te_dpas_operands *dpas = &op->dpas;
  if (te_ranges_overlap(use->written, use->read[1]) || te_ranges_overlap(use->written, use->read[2]))
    return; /* a factor is gone */
  const uint32_t depth = te_dpas_product_of(machine, op).k;
  const bool signed_products =
      te_types[dpas->a.type].type_class == TE_SIGNED || te_types[dpas->b.type].type_class == TE_SIGNED;
  te_check_product_values(&(te_check_product){
      .site = op->site,
      .rows = dpas->rows,
      .columns = TE_DPAS_COLUMNS,
      .depth = depth,
      .a_pitch = depth,
      .a = operand_of(checker, machine, use->read[2], dpas->a.type),
      .b = operand_of(checker, machine, use->read[1], dpas->b.type),
      .c = operand_of(checker, machine, use->read[0], dpas->null_c ? dpas->d.type : dpas->c.type),
      .d_type = signed_products ? TILEEMU_S32 : dpas->d.type,
      .d = machine->state.grf + dpas->d.offset,
      .near_unsigned_limit = checker->state.xe.near_unsigned_limit,
      .trace = trace_byte,
      .checker = checker,
      .machine = machine,
      .op = op});
}

static void check_dot(te_checker *checker, const te_machine *machine, const te_op *op,
                      const te_register_use *use) {
  for (uint32_t i = 0; i < 3; i++) {
    const uint32_t byte = first_undefined(&checker->state.xe, use->read[i]);
    if (byte == UINT32_MAX) continue;
    te_noted_element noted = {0};
    const te_site load = trace_register_byte(checker, machine, byte, &noted);
    te_report_undefined(checker, &noted, load, op->site);
  }
}

static void check_arithmetic(te_checker *checker, const te_machine *machine, const te_op *op,
                             const te_register_use *use) {
  const bool is_dpas = op->opcode == TILEEMU_OP_DPAS;
  check_written(checker, op, use);
  (is_dpas ? check_dpas : check_dot)(checker, machine, op, use);
  for (uint32_t i = 0; i < 3; i++) read_results(&checker->state.xe, use->read[i], is_dpas && i == 0);
  write_range(checker, use->written, op, 0);
  if (is_dpas && checker->host->sees_all) note_result(&checker->state.xe, use->written, op->site);
}

/* After a write, marks all that the event touched as defined. After a read, tells whether any of it is not.
 */
static bool visit_memory(const te_check_host *host, const te_event *event) {
  for (uint32_t i = 0; i < event->footprint_count; i++) {
    const te_footprint *footprint = &event->footprints[i];
    for (uint32_t row = 0; row < footprint->rows; row++) {
      for (uint32_t at = 0; at < footprint->row_bytes; at += 64) {
        const uint64_t address = te_row_address(footprint, row) + at;
        const uint32_t size = footprint->row_bytes - at < 64 ? footprint->row_bytes - at : 64;
        if (event->access == TE_ACCESS_WRITE)
          host->set_undefined(host->context, event->local, address, size, 0);
        else if (host->get_undefined(host->context, event->local, address, size))
          return true;
      }
    }
  }
  return false;
}

/* A store can bring the first undefined bytes into global memory, out of local memory. */
static bool tracks_memory(const te_check_host *host, const te_event *event) {
  return host->sees_all && (event->local || host->any_undefined || event->access == TE_ACCESS_WRITE);
}

static void check_load(te_checker *checker, const te_machine *machine, const te_event *event,
                       const te_register_use *use) {
  const te_check_host *host = checker->host;
  te_xe_check_state *xe = &checker->state.xe;
  const te_op *op = event->op;
  const te_register_range range = use->written;
  xe->loads[++xe->load_count % TE_RECENT_LOADS] = *op;
  /* A gather may leave masked lanes alone, and so part of a result. */
  write_range(checker, range, op->opcode == TILEEMU_OP_GATHER ? NULL : op, xe->load_count);
  if (!tracks_memory(host, event) || !visit_memory(host, event) || te_ranges_overlap(range, use->read[1]))
    return;
  for (uint32_t byte = range.offset; byte < range.offset + range.size; byte++) {
    uint64_t address;
    if (te_xe_byte_link(machine, op, byte, &address) == TE_LINK_MEMORY)
      xe->undefined[byte / 64] |= host->get_undefined(host->context, event->local, address, 1) << byte % 64;
  }
}

static void check_store(te_checker *checker, const te_machine *machine, const te_event *event,
                        te_register_range range) {
  const te_check_host *host = checker->host;
  const te_xe_check_state *xe = &checker->state.xe;
  const bool tracks = tracks_memory(host, event);
  if (tracks) visit_memory(host, event);
  if (first_undefined(xe, range) == UINT32_MAX && first_unwritten(checker, range) == UINT32_MAX) return;
  bool reported = !host->sees_all;
  for (uint32_t byte = range.offset; byte < range.offset + range.size; byte++) {
    uint64_t address;
    if (te_xe_byte_link(machine, event->op, byte, &address) != TE_LINK_MEMORY) continue;
    if (tracks && xe->undefined[byte / 64] >> byte % 64 & 1)
      host->set_undefined(host->context, event->local, address, 1, 1);
    if (reported || xe->registers[byte / TE_GRF_BYTES].written) continue;
    report_unwritten(checker, event->op, 0, byte / TE_GRF_BYTES);
    reported = true;
  }
}

void te_check_xe(te_checker *checker, const te_machine *machine, const te_event *event) {
  const te_op *op = event->op;
  const bool completed = event->fault.kind == TILEEMU_OK;
  if (op->opcode == TILEEMU_OP_PREFETCH2D) return;
  const te_form form = te_ops[op->opcode].form;
  if (form == TE_FORM_BLOCK && (completed || event->fault.kind == TILEEMU_FAULT_PF) &&
      checker->host->find_allocation) {
    const te_footprint rows =
        completed && event->footprint_count == 1 ? event->footprints[0] : te_block_clip(&op->block).footprint;
    te_check_bounds_from(checker, op->site, op->block.surface.base, &rows,
                         op->opcode == TILEEMU_OP_LOAD2D ? TE_ACCESS_READ : TE_ACCESS_WRITE);
  }
  if (!completed) return;

  const te_register_use use = te_xe_register_use(op);
  if (form == TE_FORM_DPAS || form == TE_FORM_DOT) {
    check_arithmetic(checker, machine, op, &use);
    return;
  }
  const uint32_t unwritten_offsets =
      first_unwritten(checker, (te_register_range){use.read[1].offset, use.read[1].size != 0});
  if (unwritten_offsets != UINT32_MAX) report_unwritten(checker, op, 0, unwritten_offsets);
  for (uint32_t i = 0; i < 2; i++) read_results(&checker->state.xe, use.read[i], false);
  if (use.written.size)
    check_load(checker, machine, event, &use);
  else
    check_store(checker, machine, event, use.read[0]);
}
