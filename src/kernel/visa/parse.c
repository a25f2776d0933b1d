/* Reads inline vISA line by line: its scopes, declarations and ordinary instructions. */
#include "kernel/visa/reader.h"
#include <inttypes.h>
#include <stdio.h>

enum { MAX_TEXT_BYTES = 1 << 17, MAX_VARIABLES = 1024 };

/* Each variable that is not an alias starts a register. */
static bool add_variable(te_visa_reader *in, te_visa_variable variable, bool is_alias) {
  const uint64_t bytes = ((uint64_t)variable.bytes + TE_GRF_BYTES - 1) / TE_GRF_BYTES * TE_GRF_BYTES;
  if (!is_alias) {
    if (bytes > TE_VISA_MAX_BYTES - in->program->bytes)
      return te_visa_fail(in, "its variables take more than the %u bytes of the registers",
                          TE_VISA_MAX_BYTES);
    variable.offset = in->program->bytes;
    in->program->bytes += (uint32_t)bytes;
  }
  if (in->variables.count == MAX_VARIABLES)
    return te_visa_fail(in, "it has more than %u variables", MAX_VARIABLES);
  return TE_LIST_ADD(in->variables, variable) || te_visa_fail(in, "out of memory");
}

/* An alias reaches to the end of its base, whatever its own size: kernels declare more than they use. */
static bool read_alias(te_visa_reader *in, te_visa_variable *variable) {
  const te_visa_variable *base = te_visa_expect(in, "<") ? te_visa_variable_named(in) : NULL;
  uint32_t start = 0;
  if (!base || !te_visa_expect(in, ",") || !te_visa_count(in, &start) || !te_visa_expect(in, ">"))
    return false;
  if (base->is_predicate || variable->is_predicate || start >= base->bytes)
    return te_visa_fail(in, "an alias must start within a general variable");
  variable->offset = base->offset + start;
  variable->bytes = base->bytes - start;
  return true;
}

/* .decl NAME v_type=G type=TYPE num_elts=N [align=WORD] [alias=<BASE, OFFSET>], or v_type=P num_elts=N */
static bool read_declaration(te_visa_reader *in) {
  te_visa_take(in, "");
  te_visa_variable variable = {in->at, (uint32_t)te_visa_name_length(in->at), in->depth, .type = TILEEMU_U32};
  uint32_t elements = 0;
  in->at += variable.name_length;
  if (!te_visa_expect(in, "v_type=")) return false;
  variable.is_predicate = te_visa_take_word(in, "P");
  if ((!variable.is_predicate &&
       !(te_visa_expect(in, "G") && te_visa_expect(in, "type=") && te_visa_type(in, &variable.type))) ||
      !te_visa_expect(in, "num_elts=") || !te_visa_count(in, &elements))
    return false;
  variable.bytes = (variable.is_predicate ? 1 : elements) * te_types[variable.type].bits / 8;
  if (te_visa_take(in, "align=")) in->at += te_visa_name_length(in->at);
  const bool is_alias = te_visa_take(in, "alias=");
  return (!is_alias || read_alias(in, &variable)) && add_variable(in, variable, is_alias);
}

static bool read_table(te_visa_reader *in, te_visa_instruction *instruction) {
  static const struct {
    const char *name;
    uint32_t holds;
  } relations[] = {{".eq", TE_VISA_EQUAL},   {".ne", TE_VISA_LESS | TE_VISA_GREATER | TE_VISA_UNORDERED},
                   {".lt", TE_VISA_LESS},    {".le", TE_VISA_LESS | TE_VISA_EQUAL},
                   {".gt", TE_VISA_GREATER}, {".ge", TE_VISA_GREATER | TE_VISA_EQUAL}};
  if (instruction->opcode == TE_VISA_BFN) {
    const size_t digits = te_visa_take(in, ".x") ? strspn(in->at, "0123456789abcdefABCDEF") : 0;
    if (digits == 0 || digits > 2) return te_visa_fail(in, "expected a truth table, such as '.xCA'");
    instruction->table = (uint32_t)strtoul(in->at, NULL, 16);
    in->at += digits;
    return true;
  }
  for (size_t i = 0; i < TE_COUNT(relations); i++)
    if (te_visa_take_word(in, relations[i].name)) {
      instruction->table = relations[i].holds;
      return true;
    }
  return te_visa_fail(in, "expected a relation, such as '.lt'");
}

static bool is_float(const te_visa_operand *operand) {
  return te_types[operand->type].type_class == TE_FLOAT;
}

static bool check_conversion(te_visa_reader *in, const te_visa_instruction *instruction) {
  static const tileemu_type pairs[][2] = {{TILEEMU_U8, TILEEMU_F16}, {TILEEMU_U32, TILEEMU_F32}};
  const te_visa_operand *source = instruction->sources;
  for (size_t i = 0; i < 2 * TE_COUNT(pairs); i++)
    if (instruction->result.type == pairs[i / 2][i % 2] && source->type == pairs[i / 2][1 - i % 2] &&
        !source->negated && !source->absolute && !source->inverted)
      return true;
  return te_visa_fail(in, "on Xe2 it converts only between hf and ub, and between f and ud");
}

static bool check_types(te_visa_reader *in, const te_visa_instruction *instruction, uint32_t count) {
  const te_visa_opcode opcode = instruction->opcode;
  const bool floats = is_float(instruction->sources), sums = opcode >= TE_VISA_ADD && opcode <= TE_VISA_MAD;
  const bool to_predicate = instruction->result.kind == TE_VISA_PREDICATE;
  if (opcode != TE_VISA_CMP && to_predicate != (opcode == TE_VISA_SETP))
    return te_visa_fail(in, "tileemu sets predicates by setp and cmp, and setp sets nothing else");
  if (opcode == TE_VISA_FCVT) return check_conversion(in, instruction);
  bool mixed = opcode != TE_VISA_MOV && opcode != TE_VISA_CMP && floats != is_float(&instruction->result);
  bool doubles = instruction->result.type == TILEEMU_F64;
  for (const te_visa_operand *source = instruction->sources; source < instruction->sources + count;
       source++) {
    mixed |= is_float(source) != floats || (floats && source->inverted);
    doubles |= source->type == TILEEMU_F64;
  }
  if (mixed) return te_visa_fail(in, "it mixes integers and floats");
  if (floats && opcode >= TE_VISA_AND) return te_visa_fail(in, "it takes only integers");
  if (sums && doubles) return te_visa_fail(in, "tileemu does not cover arithmetic on df");
  const bool may_saturate = opcode == TE_VISA_MUL || opcode == TE_VISA_MAD
                                ? floats
                                : opcode <= TE_VISA_MAX || opcode == TE_VISA_SHL || opcode == TE_VISA_SHR;
  return may_saturate || !instruction->saturates || te_visa_fail(in, "it cannot saturate");
}

static bool read_operation(te_visa_reader *in, te_visa_instruction *instruction) {
  static const struct {
    const char *name;
    uint32_t sources;
  } rows[] = {[TE_VISA_MOV] = {"mov", 1}, [TE_VISA_SEL] = {"sel", 2}, [TE_VISA_ADD] = {"add", 2},
              [TE_VISA_MUL] = {"mul", 2}, [TE_VISA_MAD] = {"mad", 3}, [TE_VISA_MIN] = {"min", 2},
              [TE_VISA_MAX] = {"max", 2}, [TE_VISA_CMP] = {"cmp", 2}, [TE_VISA_FCVT] = {"fcvt", 1},
              [TE_VISA_AND] = {"and", 2}, [TE_VISA_OR] = {"or", 2},   [TE_VISA_XOR] = {"xor", 2},
              [TE_VISA_NOT] = {"not", 1}, [TE_VISA_BFN] = {"bfn", 3}, [TE_VISA_SHL] = {"shl", 2},
              [TE_VISA_SHR] = {"shr", 2}, [TE_VISA_ASR] = {"asr", 2}, [TE_VISA_SETP] = {"setp", 1}};
  size_t row = 0;
  while (row < TE_COUNT(rows) && !te_visa_take_word(in, rows[row].name)) row++;
  if (row == TE_COUNT(rows))
    return te_visa_op(in, instruction) || te_visa_fail(in, "tileemu does not cover this instruction");
  instruction->opcode = (te_visa_opcode)row;
  if ((row == TE_VISA_CMP || row == TE_VISA_BFN) && !read_table(in, instruction)) return false;
  instruction->saturates = te_visa_take_word(in, ".sat");
  if (!te_visa_channels(in, instruction) || !te_visa_result(in, instruction->channels, &instruction->result))
    return false;
  for (uint32_t i = 0; i < rows[row].sources; i++)
    if (!te_visa_source(in, instruction->channels, &instruction->sources[i])) return false;
  return check_types(in, instruction, rows[row].sources);
}

static bool read_instruction(te_visa_reader *in) {
  te_visa_program *program = in->program;
  te_visa_instruction *instruction = &program->instructions[program->instruction_count++];
  if (te_visa_take(in, "(")) {
    const bool inverted = te_visa_take(in, "!");
    const te_visa_variable *variable = te_visa_variable_named(in);
    if (!variable || !te_visa_expect(in, ")")) return false;
    if (!variable->is_predicate) return te_visa_fail(in, "expected a predicate");
    instruction->predicate =
        (te_visa_operand){TE_VISA_PREDICATE, TILEEMU_U32, variable->offset, .inverted = inverted};
  }
  if (!read_operation(in, instruction)) return false;
  program->needs_all_lanes |=
      instruction->no_mask || instruction->opcode == TE_VISA_DPAS || instruction->opcode == TE_VISA_BLOCK;
  return true;
}

static bool ends_statement(te_visa_reader *in) {
  te_visa_take(in, "");
  return !*in->at || *in->at == '}';
}

static bool read_line(te_visa_reader *in) {
  while (te_visa_take(in, "{")) in->depth++;
  /* fence_sw only stops the compiler from moving code. */
  if (!ends_statement(in) && !te_visa_take_word(in, "fence_sw") &&
      !(te_visa_take_word(in, ".decl") ? read_declaration(in) : read_instruction(in)))
    return false;
  for (; in->depth > 0 && te_visa_take(in, "}"); in->depth--)
    while (in->variables.count > 0 && in->variables.items[in->variables.count - 1].depth == in->depth)
      in->variables.count--;
  return (ends_statement(in) && !*in->at) || te_visa_fail(in, "expected the end of the line");
}

/* Writes the argument that `text`, after a dollar, names: $N or ${N}. Returns what follows. */
static const char *write_argument(FILE *out, const char *text, const te_visa_argument *arguments,
                                  uint32_t count) {
  const bool braced = *text == '{';
  const size_t digits = strspn(text + braced, "0123456789");
  const unsigned long index = digits > 0 ? strtoul(text + braced, NULL, 10) : count;
  if (index >= count || (braced && text[1 + digits] != '}')) {
    fputc('$', out);
    return text;
  }
  const te_visa_argument *argument = &arguments[index];
  if (argument->form == TE_VISA_NUMBER)
    fprintf(out, "%" PRId64, argument->number);
  else if (argument->form == TE_VISA_TYPED_NUMBER)
    fprintf(out, "0x%" PRIx64 ":%s", (uint64_t)argument->number, te_visa_type_name(argument->type));
  else
    fprintf(out, "$%lu", index);
  return text + digits + 2 * (size_t)braced;
}

/* The text with its numbers filled in, and without comments or what a terminal would act on. */
static char *expand(const char *text, const te_visa_argument *arguments, uint32_t count) {
  char *expanded = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&expanded, &size);
  if (!out) return NULL;
  while (*text) {
    const char *close = strncmp(text, "/*", 2) == 0 ? strstr(text + 2, "*/") : NULL;
    if (close) {
      text = close + 2;
    } else if (strncmp(text, "//", 2) == 0) {
      text += strcspn(text, "\n");
    } else if (*text == '$') {
      text = write_argument(out, text + 1, arguments, count);
    } else {
      const char next = *text++;
      fputc(next == '\t' || next == '\r'                   ? ' '
            : next == '\n' || (next >= ' ' && next <= '~') ? next
                                                           : '?',
            out);
    }
  }
  const bool written = !ferror(out);
  if (fclose(out) == 0 && written) return expanded;
  free(expanded);
  return NULL;
}

static bool add_arguments(te_visa_reader *in, const te_visa_argument *arguments, uint32_t count) {
  in->program->argument_count = count;
  for (uint32_t i = 0; i < count; i++) {
    in->program->arguments[i] = arguments[i];
    in->program->arguments[i].offset = in->program->bytes;
    if (!add_variable(in, (te_visa_variable){.type = arguments[i].type, .bytes = arguments[i].bytes}, false))
      return false;
  }
  return true;
}

static bool read_lines(te_visa_reader *in, char *text, te_error *error) {
  for (char *line; (line = strsep(&text, "\n"));) {
    in->at = line += strspn(line, " ");
    if (!read_line(in)) return TE_FAIL(error, "%s: %.400s", in->reason, line);
  }
  return in->depth == 0 || TE_FAIL(error, "a '{' is not closed");
}

te_visa_program *te_visa_parse(const char *text, size_t length, const te_visa_argument *arguments,
                               uint32_t count, te_error *error) {
  if (length > MAX_TEXT_BYTES || memchr(text, 0, length) || count > TE_VISA_MAX_ARGUMENTS) {
    te_error_set(error, "it may have %u operands and %u characters, none of them zero", TE_VISA_MAX_ARGUMENTS,
                 MAX_TEXT_BYTES);
    return NULL;
  }
  uint32_t lines = 1;
  for (size_t i = 0; i < length; i++) lines += text[i] == '\n';
  char *copy = strndup(text, length), *expanded = copy ? expand(copy, arguments, count) : NULL;
  te_visa_reader in = {.program = calloc(1, te_visa_size(lines))};
  const bool read = !expanded || !in.program               ? TE_FAIL(error, "out of memory")
                    : add_arguments(&in, arguments, count) ? read_lines(&in, expanded, error)
                                                           : TE_FAIL(error, "%s", in.reason);
  free(in.variables.items);
  free(expanded);
  free(copy);
  if (read) return in.program;
  free(in.program);
  return NULL;
}
