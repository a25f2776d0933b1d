/* Reads the instructions of vISA that are ops of the machine: DPAS, 2D blocks, gathers and scatters. */
#include "kernel/run/xe_steps.h"
#include "kernel/visa/reader.h"

static bool has_room(te_visa_reader *in, const char *what, uint32_t room, uint32_t needed) {
  return room >= needed || te_visa_fail(in, "%s takes %u bytes, and its variable has %u", what, needed, room);
}

static bool read_precision(te_visa_reader *in, tileemu_type *type) {
  static const struct {
    const char *name;
    tileemu_type type;
  } rows[] = {{".u8", TILEEMU_U8},   {".s8", TILEEMU_S8},  {".u4", TILEEMU_U4},
              {".s4", TILEEMU_S4},   {".u2", TILEEMU_U2},  {".s2", TILEEMU_S2},
              {".bf", TILEEMU_BF16}, {".hf", TILEEMU_F16}, {".tf32", TILEEMU_TF32}};
  for (size_t i = 0; i < TE_COUNT(rows); i++)
    if (te_visa_take_word(in, rows[i].name)) {
      *type = rows[i].type;
      return true;
    }
  return te_visa_fail(in, "Xe2 multiplies only u8, s8, u4, s4, u2, s2, bf, hf and tf32");
}

/* dpas.B.A.8.ROWS (M1, 16) D C B A */
static bool read_dpas(te_visa_reader *in, te_visa_instruction *instruction) {
  te_dpas_form *form = &instruction->dpas;
  te_visa_operand *sources = instruction->sources;
  te_dpas_sizes room;
  instruction->opcode = TE_VISA_DPAS;
  if (!read_precision(in, &form->b) || !read_precision(in, &form->a) || !te_visa_expect(in, ".8.") ||
      !te_visa_count(in, &form->rows) || !te_visa_channels(in, instruction) ||
      !te_visa_raw(in, &instruction->result, &room.d) || !te_visa_raw(in, &sources[0], &room.c) ||
      !te_visa_raw(in, &sources[1], &room.b) || !te_visa_raw(in, &sources[2], &room.a))
    return false;
  if (instruction->channels != TE_SUBGROUP_SIZE || instruction->predicate.kind != TE_VISA_NONE ||
      form->rows == 0 || form->rows > TE_DPAS_MAX_ROWS || !te_dpas_k(form->b, form->a))
    return te_visa_fail(in, "DPAS has 16 channels, 1 to 8 rows, factors that go together and no predicate");
  const bool has_c = sources[0].kind != TE_VISA_NONE;
  form->d = instruction->result.type;
  form->c = has_c ? sources[0].type : form->d;
  const te_dpas_sizes sizes = te_dpas_sizes_of(form);
  return has_room(in, "the result", room.d, sizes.d) && has_room(in, "C", room.c, has_c ? sizes.c : 0) &&
         has_room(in, "B", room.b, sizes.b) && has_room(in, "A", room.a, sizes.a);
}

/* They change no result. */
static void skip_cache_controls(te_visa_reader *in) {
  static const char *const controls[] = {".df", ".uc", ".ca", ".wb", ".wt", ".st", ".ri", ".cc"};
  for (uint32_t level = 0; level < 3; level++)
    for (size_t i = 0; i < TE_COUNT(controls) && !te_visa_take_word(in, controls[i]); i++) continue;
}

/* DATA:dBITS.[COUNTx]WIDTHxHEIGHT, then n or t for a transpose, and the same for a transform. */
static bool read_block_data(te_visa_reader *in, te_visa_instruction *instruction) {
  te_block_form *form = &instruction->block.form;
  te_block_shape *shape = &form->shape;
  uint32_t room = 0, sizes[3] = {1};
  if (!te_visa_raw(in, &instruction->result, &room) || !te_visa_expect(in, ":d") ||
      !te_visa_count(in, &shape->element_bits) || !te_visa_expect(in, ".") || !te_visa_count(in, &sizes[1]) ||
      !te_visa_expect(in, "x") || !te_visa_count(in, &sizes[2]))
    return false;
  if (te_visa_take(in, "x")) {
    memmove(sizes, sizes + 1, 2 * sizeof *sizes);
    if (!te_visa_count(in, &sizes[2])) return false;
  }
  *shape = (te_block_shape){shape->element_bits, sizes[1], sizes[2], .count = sizes[0]};
  if ((!(shape->transpose = te_visa_take(in, "t")) && !te_visa_expect(in, "n")) ||
      (!(shape->transform = te_visa_take(in, "t")) && !te_visa_expect(in, "n")))
    return false;
  if (form->opcode == TILEEMU_OP_LOAD2D && instruction->result.kind == TE_VISA_NONE) {
    form->opcode = TILEEMU_OP_PREFETCH2D;
    return true;
  }
  /* No target has a shape that this one lacks. The machine says what is wrong with one. */
  return !te_block_legal(TILEEMU_BMG, TILEEMU_RULES_HW, form->opcode, shape) ||
         has_room(in, "the block", room, shape->count * te_block_stride(shape));
}

/* A variable's first element, or a number. */
static bool read_scalar(te_visa_reader *in, te_visa_operand *operand) {
  int64_t value = 0;
  uint32_t room = 0;
  te_visa_take(in, "");
  if (*in->at != '-' && (*in->at < '0' || *in->at > '9'))
    return te_visa_raw(in, operand, &room) &&
           has_room(in, "a scalar", room, te_types[operand->type].bits / 8);
  if (!te_visa_integer(in, &value)) return false;
  *operand = (te_visa_operand){TE_VISA_IMMEDIATE, TILEEMU_S64, .bits = (uint64_t)value};
  return !te_visa_take(in, ":") || te_visa_type(in, &operand->type);
}

static bool use_as_payload(te_visa_reader *in, const te_visa_operand *payload, uint32_t room) {
  for (uint32_t i = 0; i < in->program->argument_count; i++) {
    te_visa_argument *argument = &in->program->arguments[i];
    if (argument->form == TE_VISA_UNIFORM && argument->offset == payload->offset)
      argument->is_payload = argument->is_pointer && !argument->is_output;
  }
  return has_room(in, "an address payload", room, sizeof(te_payload));
}

/* flat[PAYLOAD], flat[PAYLOAD+(X,Y)] or flat[BASE,WIDTH,HEIGHT,PITCH,X,Y] */
static bool read_block_address(te_visa_reader *in, te_visa_instruction *instruction) {
  if (!te_visa_expect(in, "flat[")) return false;
  const size_t first = strcspn(in->at, ",+]");
  if (in->at[first] == ',') {
    for (uint32_t i = 0; i < 6; i++)
      if (!read_scalar(in, &instruction->sources[i]) || !te_visa_expect(in, i < 5 ? "," : "]")) return false;
    return true;
  }
  uint32_t room = 0;
  int64_t x = 0, y = 0;
  if (!te_visa_raw(in, &instruction->sources[0], &room) ||
      (te_visa_take(in, "+") &&
       !(te_visa_expect(in, "(") && te_visa_integer(in, &x) && te_visa_expect(in, ",") &&
         te_visa_integer(in, &y) && te_visa_expect(in, ")"))))
    return false;
  instruction->block.x = (int32_t)x;
  instruction->block.y = (int32_t)y;
  return te_visa_expect(in, "]") && use_as_payload(in, &instruction->sources[0], room);
}

static bool read_block(te_visa_reader *in, te_visa_instruction *instruction, bool stores) {
  instruction->opcode = TE_VISA_BLOCK;
  instruction->block.form.opcode = stores ? TILEEMU_OP_STORE2D : TILEEMU_OP_LOAD2D;
  if (!te_visa_expect(in, ".ugm")) return false;
  skip_cache_controls(in);
  if (!te_visa_channels(in, instruction)) return false;
  if (instruction->channels != 1) return te_visa_fail(in, "a 2D block has one channel");
  return stores ? read_block_address(in, instruction) && read_block_data(in, instruction)
                : read_block_data(in, instruction) && read_block_address(in, instruction);
}

/* DATA:dBITS, then u32 or c32 if each takes a dword, then xCOUNT. */
static bool read_access_data(te_visa_reader *in, te_visa_instruction *instruction) {
  te_lanes_shape *shape = &instruction->access.shape;
  uint32_t room = 0;
  *shape = (te_lanes_shape){.count = 1, .lanes = instruction->channels};
  if (!te_visa_raw(in, &instruction->result, &room) || !te_visa_expect(in, ":d") ||
      !te_visa_count(in, &shape->element_bits))
    return false;
  shape->widened = te_visa_take(in, "u32") || te_visa_take(in, "c32");
  if (te_visa_take(in, "x") && !te_visa_count(in, &shape->count)) return false;
  if (*in->at == 't') return te_visa_fail(in, "tileemu does not cover transposed loads and stores");
  if (!te_lanes_legal(TILEEMU_RULES_HW, shape))
    return te_visa_fail(in, "a channel moves one element of 8 or 16 bits, or 1, 2, 3, 4 or 8 of 32 or 64");
  return (instruction->opcode == TE_VISA_LOAD && instruction->result.kind == TE_VISA_NONE) ||
         has_room(in, "the data", room, shape->count * te_lanes_run(shape));
}

/* flat[SCALE*ADDRESSES+OFFSET]:aBITS, where the scale and the offset may be left out. */
static bool read_addresses(te_visa_reader *in, te_visa_instruction *instruction) {
  te_visa_operand *addresses = &instruction->sources[0];
  uint32_t room = 0;
  instruction->access.scale = 1;
  if (!te_visa_expect(in, "flat[") ||
      (in->at[strcspn(in->at, "*]")] == '*' &&
       !(te_visa_integer(in, &instruction->access.scale) && te_visa_expect(in, "*"))) ||
      !te_visa_raw(in, addresses, &room) ||
      (!te_visa_take(in, "]") &&
       !(te_visa_integer(in, &instruction->access.offset) && te_visa_expect(in, "]"))))
    return false;
  const bool wide = te_visa_take_word(in, ":a64");
  if (!wide && !te_visa_take_word(in, ":a32")) return te_visa_fail(in, "expected ':a32' or ':a64'");
  addresses->type = wide ? TILEEMU_U64 : TILEEMU_U32;
  return has_room(in, "the list of addresses", room, instruction->channels * (wide ? 8 : 4));
}

static bool read_access(te_visa_reader *in, te_visa_instruction *instruction, bool stores) {
  instruction->opcode = stores ? TE_VISA_STORE : TE_VISA_LOAD;
  if (!te_visa_take_word(in, ".slm") && !te_visa_expect(in, ".ugm")) return false;
  skip_cache_controls(in);
  if (!te_visa_channels(in, instruction)) return false;
  return stores ? read_addresses(in, instruction) && read_access_data(in, instruction)
                : read_access_data(in, instruction) && read_addresses(in, instruction);
}

bool te_visa_op(te_visa_reader *in, te_visa_instruction *instruction) {
  if (te_visa_take_word(in, "dpas")) return read_dpas(in, instruction);
  if (te_visa_take_word(in, "lsc_load_block2d")) return read_block(in, instruction, false);
  if (te_visa_take_word(in, "lsc_store_block2d")) return read_block(in, instruction, true);
  if (te_visa_take_word(in, "lsc_load")) return read_access(in, instruction, false);
  return te_visa_take_word(in, "lsc_store") && read_access(in, instruction, true);
}
