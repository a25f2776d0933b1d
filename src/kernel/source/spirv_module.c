/* Reads as much of a SPIR-V module as the translator cannot be trusted with: it accepts one that is cut
 * short, and crashes on others. The numbers are those of the SPIR-V specification, sections 2.3 and 3. */
#include "kernel/source/spirv.h"

enum { MAGIC = 0x07230203, HEADER_WORDS = 5, BOUND_WORD = 3, MAX_BOUND = 4194303 };
enum { DECORATION_SPEC_ID = 1, DECORATION_USER_SEMANTIC = 5635 };
enum { DECORATION_HOST_ACCESS = 6188, DECORATION_OLD_HOST_ACCESS = 6147 }; /* Intel's */
enum { ADDRESSING_PHYSICAL_64 = 2, MEMORY_MODEL_OPENCL = 2 };

enum {
  OP_MEMORY_MODEL = 14,
  OP_ENTRY_POINT = 15,
  OP_TYPE_INT = 21,
  OP_TYPE_FLOAT = 22,
  OP_SPEC_CONSTANT_TRUE = 48,
  OP_SPEC_CONSTANT_FALSE = 49,
  OP_SPEC_CONSTANT = 50,
  OP_FUNCTION = 54,
  OP_FUNCTION_END = 56,
  OP_FUNCTION_CALL = 57,
  OP_DECORATE = 71
};

/* A place among a module's instructions. */
typedef struct cursor {
  const te_blob *module;
  size_t at; /* in words */
  uint32_t opcode, length;
} cursor;

static uint32_t first_word(const void *bytes) {
  uint32_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

bool te_is_spirv(const void *bytes, size_t size) {
  return size >= 4 && (first_word(bytes) == MAGIC || __builtin_bswap32(first_word(bytes)) == MAGIC);
}

static uint32_t word_at(const te_blob *module, size_t index) {
  const uint32_t word = first_word(module->bytes + 4 * index);
  return first_word(module->bytes) == MAGIC ? word : __builtin_bswap32(word);
}

static cursor before_first(const te_blob *module) {
  return (cursor){.module = module, .at = HEADER_WORDS};
}

/* False at the end, and at an instruction whose length is impossible. */
static bool advance(cursor *in) {
  const size_t words = in->module->size / 4;
  in->at += in->length;
  if (in->at >= words) return false;
  const uint32_t word = word_at(in->module, in->at);
  in->opcode = word & 0xFFFF;
  in->length = word >> 16;
  return in->length > 0 && in->length <= words - in->at;
}

/* Word `index` of the instruction, or 0, which is no id, if it is shorter. */
static uint32_t operand(const cursor *in, uint32_t index) {
  return index < in->length ? word_at(in->module, in->at + index) : 0;
}

static bool check_instructions(const char *path, const te_blob *module, uint8_t *is_function, uint32_t bound,
                               te_error *error) {
  bool in_function = false, has_model = false;
  cursor in = before_first(module);
  while (advance(&in)) {
    if (in.opcode == OP_MEMORY_MODEL) {
      has_model = true;
      if (operand(&in, 2) != MEMORY_MODEL_OPENCL)
        return TE_FAIL(error, "%s: this SPIR-V is a shader for Vulkan or OpenGL, not an OpenCL kernel", path);
      if (operand(&in, 1) != ADDRESSING_PHYSICAL_64)
        return TE_FAIL(error, "%s: this SPIR-V does not have 64-bit addresses: compile it for spirv64", path);
    }
    if (in.opcode == OP_FUNCTION && operand(&in, 2) < bound) is_function[operand(&in, 2)] = true;
    if (in.opcode == OP_FUNCTION || in.opcode == OP_FUNCTION_END) in_function = in.opcode == OP_FUNCTION;
  }
  if (4 * in.at < module->size)
    return TE_FAIL(error, "%s: byte %zu: damaged SPIR-V: an instruction claims %u words, where %zu are left",
                   path, 4 * in.at, in.length, module->size / 4 - in.at);
  if (in_function || !has_model)
    return TE_FAIL(error, "%s: byte %zu: damaged SPIR-V: it ends %s", path, module->size,
                   in_function ? "inside a function" : "without a memory model");
  for (in = before_first(module); advance(&in);) {
    if (in.opcode != OP_ENTRY_POINT && in.opcode != OP_FUNCTION_CALL) continue;
    const uint32_t function = operand(&in, in.opcode == OP_ENTRY_POINT ? 2 : 3);
    if (function >= bound || !is_function[function])
      return TE_FAIL(error, "%s: byte %zu: damaged SPIR-V: it names the function %%%u, which it lacks", path,
                     4 * in.at, function);
  }
  return true;
}

bool te_spirv_check(const char *path, const te_blob *module, te_error *error) {
  if (!te_is_spirv(module->bytes, module->size))
    return TE_FAIL(error, "%s: not SPIR-V: it does not start with the magic number", path);
  if (module->size % 4 || module->size / 4 < HEADER_WORDS)
    return TE_FAIL(error, "%s: damaged SPIR-V: %zu bytes are not a header and whole words", path,
                   module->size);
  const uint32_t bound = word_at(module, BOUND_WORD);
  if (bound == 0 || bound > MAX_BOUND)
    return TE_FAIL(error, "%s: damaged SPIR-V: the bound on its ids is %u, not 1 to %u", path, bound,
                   MAX_BOUND);
  uint8_t *is_function = calloc(bound, 1);
  if (!is_function) return TE_FAIL(error, "%s: out of memory", path);
  const bool whole = check_instructions(path, module, is_function, bound, error);
  free(is_function);
  return whole;
}

/* Of a specialization constant. 0 if it has no value that could be set. */
static uint32_t constant_size(const cursor *constant) {
  if (constant->opcode != OP_SPEC_CONSTANT) return 1;
  for (cursor in = before_first(constant->module); advance(&in) && in.at < constant->at;)
    if ((in.opcode == OP_TYPE_INT || in.opcode == OP_TYPE_FLOAT) && operand(&in, 1) == operand(constant, 1)) {
      const uint32_t size = operand(&in, 2) / 8;
      return size <= 8 && constant->length == 3 + (size + 3) / 4 ? size : 0;
    }
  return 0;
}

/* Moves `decoration` to the next that gives this SpecId to a constant, and finds that constant. */
static bool next_constant(cursor *decoration, uint32_t id, cursor *constant) {
  while (advance(decoration) && decoration->opcode != OP_FUNCTION) {
    if (decoration->opcode != OP_DECORATE || decoration->length != 4 ||
        operand(decoration, 2) != DECORATION_SPEC_ID || operand(decoration, 3) != id)
      continue;
    for (*constant = *decoration; advance(constant);)
      if (constant->opcode >= OP_SPEC_CONSTANT_TRUE && constant->opcode <= OP_SPEC_CONSTANT &&
          operand(constant, 2) == operand(decoration, 1))
        return true;
    return false;
  }
  return false;
}

bool te_spirv_spec_constant_size(const te_blob *module, uint32_t id, uint32_t *size) {
  cursor decoration = before_first(module), constant;
  if (!te_is_spirv(module->bytes, module->size) || !next_constant(&decoration, id, &constant)) return false;
  *size = constant_size(&constant);
  return *size != 0;
}

static void set_constant(uint32_t *words, const cursor *constant, const te_spec_constant *value) {
  const uint64_t bits = value->bits & (UINT64_MAX >> (64 - 8 * value->size));
  if (constant->opcode != OP_SPEC_CONSTANT) {
    words[0] = constant->length << 16 | (bits ? OP_SPEC_CONSTANT_TRUE : OP_SPEC_CONSTANT_FALSE);
    return;
  }
  words[3] = (uint32_t)bits;
  if (value->size > 4) words[4] = (uint32_t)(bits >> 32);
}

static bool set_constants(const char *path, const te_blob *module, const te_spec_constant *value,
                          uint32_t *words, te_error *error) {
  bool found = false;
  for (cursor decoration = before_first(module), constant;
       next_constant(&decoration, value->id, &constant);) {
    const uint32_t size = constant_size(&constant);
    if (size == 0 || size != value->size)
      return TE_FAIL(error, "%s: specialization constant %u has %u bytes, not %u", path, value->id, size,
                     value->size);
    set_constant(words + constant.at, &constant, value);
    found = true;
  }
  return found || TE_FAIL(error, "%s: there is no specialization constant %u", path, value->id);
}

/* The prefix takes the place of the operand before the name, which says what the host may do. */
static void annotate_host_names(const te_blob *module, uint32_t *words) {
  for (cursor in = before_first(module); advance(&in) && in.opcode != OP_FUNCTION;) {
    if (in.opcode != OP_DECORATE || in.length < 5 ||
        (operand(&in, 2) != DECORATION_HOST_ACCESS && operand(&in, 2) != DECORATION_OLD_HOST_ACCESS))
      continue;
    words[in.at + 2] = DECORATION_USER_SEMANTIC;
    words[in.at + 3] = first_word(TE_HOST_NAME_PREFIX);
  }
}

bool te_spirv_specialize(const char *path, const te_blob *module, const te_spec_constant *constants,
                         uint32_t count, te_blob *copy, te_error *error) {
  uint32_t *words = calloc(module->size / 4 + 1, 4);
  if (!words) return TE_FAIL(error, "%s: out of memory", path);
  for (size_t i = 0; i < module->size / 4; i++) words[i] = word_at(module, i);
  annotate_host_names(module, words);
  for (uint32_t i = 0; i < count; i++)
    if (!set_constants(path, module, &constants[i], words, error)) {
      free(words);
      return false;
    }
  *copy = (te_blob){(char *)words, module->size};
  return true;
}
