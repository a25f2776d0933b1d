/* Reads each --arg, and refuses one that does not suit its parameter. */
#include "launch/arguments.h"
#include "command/options.h"
#include "kernel/lower/lower.h"
#include "text/literal.h"
#include "text/names.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct binding {
  te_dispatch *dispatch;
  const te_kernel *kernel;
  const te_parameter *parameter;
  te_argument *argument;
  te_error *error;
  const char *text;
} binding;

/* Signed integers go by i32 as well as s32. */
static bool find_type(const char *text, size_t length, tileemu_type *type) {
  char name[8];
  uint32_t value = 0;
  if (length == 0 || length >= sizeof name) return false;
  memcpy(name, text, length);
  if (name[0] == 'i' || name[0] == 'I') name[0] = 's';
  if (!te_name_find(&te_type_names, name, length, &value) || te_types[value].bits < 8) return false;
  *type = (tileemu_type)value;
  return true;
}

static bool is_float(tileemu_type type) {
  return te_types[type].type_class == TE_FLOAT;
}

/* Kernels hold the floats that OpenCL lacks in integers, and NumPy does the same. */
static bool array_suits(tileemu_type array, tileemu_type wanted) {
  if (te_types[array].bits != te_types[wanted].bits) return false;
  if (!is_float(wanted)) return !is_float(array) || te_types[array].bits < 32;
  return array == wanted || array == (wanted == TILEEMU_F16   ? TILEEMU_U16
                                      : wanted == TILEEMU_F32 ? TILEEMU_TF32
                                                              : wanted);
}

static bool bind_scalar(const binding *b, const char *text) {
  const te_parameter *parameter = b->parameter;
  const size_t length = strcspn(text, ":");
  const char *wanted = te_types[parameter->type].name;
  tileemu_type type = TILEEMU_U8;
  if (!text[length] || !find_type(text, length, &type) || !array_suits(type, parameter->type))
    return TE_FAIL(b->error, "it takes a scalar such as %c%s:1", wanted[0] == 's' ? 'i' : wanted[0],
                   wanted + 1);
  const char *at = text + length;
  for (uint32_t i = 0; i < parameter->components; i++) {
    const size_t size = strcspn(++at, ",");
    uint64_t bits = 0;
    if ((at[size] == 0) != (i + 1 == parameter->components))
      return TE_FAIL(b->error, "it takes %u value%s", parameter->components,
                     parameter->components > 1 ? "s, with commas between them" : "");
    if (!te_literal_parse(type, at, size, &bits, b->error)) return false;
    te_element_set(type, b->argument->value, i, bits);
    at += size;
  }
  return true;
}

/* Each value is aligned to its own size. */
static bool bind_structure(const binding *b, const char *text) {
  const uint64_t size = b->parameter->bytes;
  uint64_t offset = 0, widest = 1;
  tileemu_type type = TILEEMU_U8;
  const size_t first = te_skip(&text, "struct:") ? strcspn(text, ":") : 0;
  if (!text[first] || !find_type(text, first, &type))
    return TE_FAIL(b->error, "it takes a structure of %" PRIu64 " bytes, such as struct:i32:4,f32:0.5,2",
                   size);
  if (!(b->argument->structure = calloc(1, size + 1))) return TE_FAIL(b->error, "out of memory");
  for (;; text++) {
    size_t length = strcspn(text, ":,");
    if (text[length] == ':') {
      if (!find_type(text, length, &type))
        return TE_FAIL(b->error, "'%.*s' is not a type", (int)length, text);
      text += length + 1;
      length = strcspn(text, ",");
    }
    const uint64_t bytes = te_types[type].bits / 8, index = (offset + bytes - 1) / bytes;
    uint64_t bits = 0;
    if (!te_literal_parse(type, text, length, &bits, b->error)) return false;
    offset = (index + 1) * bytes;
    if (offset <= size) te_element_set(type, b->argument->structure, index, bits);
    if (bytes > widest) widest = bytes;
    text += length;
    if (!*text) break;
  }
  return (offset <= size && size - offset < widest) ||
         TE_FAIL(b->error, "the structure has %" PRIu64 " bytes, and these values take %" PRIu64, size,
                 offset);
}

static bool bind_local(const binding *b, const char *text) {
  te_local_layout *layout = &b->dispatch->local_layout;
  uint64_t size = 0;
  if (!te_skip(&text, "local:")) return TE_FAIL(b->error, "it takes local memory, such as local:4096");
  if (!te_parse_count(text, &size, b->error)) return false;
  if (size == 0) return TE_FAIL(b->error, "local memory cannot be empty");
  const uint64_t address =
      te_local_add(layout, size, te_device_origin(b->kernel->device, b->dispatch->site, b->parameter->name));
  memcpy(b->argument->value, &address, sizeof address);
  return address || TE_FAIL(b->error, "a work-group has %u bytes of local memory, and %u are taken",
                            layout->capacity, layout->bytes);
}

/* A ushort in a kernel is most often a bf16. */
static bool refuse_array_type(const binding *b) {
  const tileemu_type held = b->argument->type, taken = b->parameter->type;
  const tileemu_type cure =
      is_float(held) && !is_float(taken) && te_types[taken].bits == 16 ? TILEEMU_BF16 : taken;
  char advice[sizeof b->error->message] = "";
  if (b->text[0] == 'i' && is_float(held) && is_float(cure))
    snprintf(advice, sizeof advice, "; to convert it, write %.*s:%s:%s", (int)strcspn(b->text, ":"), b->text,
             b->argument->path, te_types[cure].name);
  return TE_FAIL(b->error, "the array holds %s, and the kernel takes %s%s", te_types[held].name,
                 te_types[taken].name, advice);
}

static bool allocate_array(const binding *b) {
  te_argument *argument = b->argument;
  const te_parameter *parameter = b->parameter;
  if (parameter->typed && !array_suits(argument->type, parameter->type)) return refuse_array_type(b);
  const te_array_shape *shape = &argument->shape;
  uint64_t elements = 1;
  for (uint32_t i = 0; i < shape->rank; i++)
    if (__builtin_mul_overflow(elements, shape->extents[i], &elements))
      return TE_FAIL(b->error, "the array is too large");
  if (elements == 0) return TE_FAIL(b->error, "the array is empty");
  const uint64_t columns = shape->rank > 0 ? shape->extents[shape->rank - 1] : 1;
  const te_buffer_record declared = {.name = parameter->name,
                                     .type = argument->type,
                                     .rows = shape->rank > 1 ? elements / columns : 0,
                                     .columns = columns};
  argument->bytes = te_device_buffer(b->kernel->device, declared, b->dispatch->site);
  memcpy(argument->value, &argument->bytes, sizeof argument->bytes);
  return argument->bytes || TE_FAIL(b->error, "there is no memory for %" PRIu64 " elements", elements);
}

/* Takes ":TYPE" off the end of a path, if it is there. */
static bool take_type(char *path, tileemu_type *type) {
  char *colon = strrchr(path, ':');
  if (!colon || !find_type(colon + 1, strlen(colon + 1), type)) return false;
  *colon = 0;
  return true;
}

static bool load_array(const binding *b) {
  te_argument *argument = b->argument;
  const bool converts = take_type(argument->path, &argument->type);
  te_array_reader *reader = te_array_open(argument->path, converts ? &argument->type : NULL, b->error);
  if (reader && !converts && te_array_describe(reader)->raw && b->parameter->typed) {
    te_array_close(reader);
    argument->type = b->parameter->type;
    reader = te_array_open(argument->path, &argument->type, b->error);
  } else if (reader && !converts) {
    argument->type = te_array_describe(reader)->type;
  }
  if (!reader) return false;
  const te_array_info *info = te_array_describe(reader);
  argument->shape = info->raw ? (te_array_shape){.rank = 1, .extents = {info->elements}} : info->shape;
  const bool loaded = allocate_array(b) && te_array_read(reader, argument->bytes, info->elements, b->error);
  te_array_close(reader);
  return loaded;
}

static bool parse_shape(const char *text, te_array_shape *shape) {
  for (shape->rank = 0; shape->rank < TE_MAX_RANK; text++) {
    const size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > 18) return false;
    shape->extents[shape->rank++] = strtoull(text, NULL, 10);
    text += digits;
    if (*text != 'x') return *text == 0;
  }
  return false;
}

static bool create_array(const binding *b) {
  te_argument *argument = b->argument;
  char *colon = strrchr(argument->path, ':');
  if (colon) *colon = 0;
  if (!colon || !parse_shape(colon + 1, &argument->shape) || !take_type(argument->path, &argument->type))
    return TE_FAIL(b->error, "an output needs a file, a type and a shape, such as out:C.npy:f32:32x64");
  return allocate_array(b);
}

static bool bind_array(const binding *b, const char *text) {
  te_argument *argument = b->argument;
  const bool only_in = te_skip(&text, "in:"), only_out = !only_in && te_skip(&text, "out:");
  if (!only_in && !only_out && !te_skip(&text, "inout:"))
    return TE_FAIL(b->error, "it takes an array: in:FILE, inout:FILE or out:FILE:TYPE:SHAPE");
  if (only_out && b->parameter->read_only) return TE_FAIL(b->error, "it is const, so it cannot be an output");
  argument->path = strdup(text);
  if (!argument->path) return TE_FAIL(b->error, "out of memory");
  if (!(only_out ? create_array(b) : load_array(b))) return false;
  if (!only_out) te_claim_input(argument->path, b->parameter->name);
  if (!only_in) te_claim_output(argument->path, b->parameter->name);
  return only_in ? te_claims_agree(b->error) : te_output_open(&argument->output, argument->path, b->error);
}

static bool bind_one(const binding *b) {
  const char *text = b->text;
  switch (b->parameter->kind) {
  case TE_PARAMETER_VALUE:
    if (b->parameter->components <= sizeof b->argument->value / sizeof(uint64_t)) return bind_scalar(b, text);
    break;
  case TE_PARAMETER_BUFFER:
    return bind_array(b, text);
  case TE_PARAMETER_LOCAL:
    return bind_local(b, text);
  case TE_PARAMETER_STRUCTURE:
    return bind_structure(b, text);
  case TE_PARAMETER_OTHER:
    break;
  }
  return TE_FAIL(b->error, "only scalars, vectors, structures and pointers can be passed");
}

static bool refuse_count(const te_kernel *kernel, size_t given, te_error *error) {
  char list[600] = "", missing[96] = "";
  for (uint32_t i = 0; i < kernel->parameter_count; i++) {
    const size_t used = strlen(list);
    snprintf(list + used, sizeof list - used, "%s%s %s", i ? ", " : "", kernel->parameters[i].type_name,
             kernel->parameters[i].name);
  }
  if (given < kernel->parameter_count)
    snprintf(missing, sizeof missing, "; there is none for '%s'", kernel->parameters[given].name);
  return te_kernel_fail(kernel, error, "it takes %u --arg (%s), not %zu%s", kernel->parameter_count, list,
                        given, missing);
}

bool te_arguments_bind(te_arguments *arguments, const te_kernel *kernel, const te_words *texts,
                       te_dispatch *dispatch, te_error *error) {
  if (texts->count != kernel->parameter_count) return refuse_count(kernel, texts->count, error);
  arguments->items = calloc(texts->count + 1, sizeof *arguments->items);
  if (!arguments->items) return te_kernel_fail(kernel, error, "out of memory");
  arguments->count = kernel->parameter_count;
  dispatch->arguments = arguments->values;
  for (uint32_t i = 0; i < arguments->count; i++) {
    const te_parameter *parameter = &kernel->parameters[i];
    te_error cause;
    if (!bind_one(&(binding){dispatch, kernel, parameter, &arguments->items[i], &cause, texts->items[i]}))
      return te_kernel_fail(kernel, error, "--arg %s does not suit parameter '%s' (%s): %s", texts->items[i],
                            parameter->name, parameter->type_name, cause.message);
    te_argument *argument = &arguments->items[i];
    arguments->values[i] = argument->structure ? argument->structure : argument->value;
  }
  return true;
}

bool te_arguments_save(te_arguments *arguments, te_error *error) {
  for (te_argument *argument = arguments->items; argument < arguments->items + arguments->count; argument++) {
    if (!argument->output.stream) continue;
    te_array_write(argument->output.stream, argument->path, argument->type, &argument->shape,
                   argument->bytes);
    if (!te_output_commit(&argument->output, error)) return false;
  }
  return true;
}

void te_arguments_free(te_arguments *arguments) {
  for (uint32_t i = 0; i < arguments->count; i++) {
    te_output_discard(&arguments->items[i].output);
    free(arguments->items[i].path);
    free(arguments->items[i].structure);
  }
  free(arguments->items);
  *arguments = (te_arguments){0};
}
