/* Finds an instruction's model by its name. */
#include "exec/avx512/model.h"
#include <string.h>

uint64_t lane_of(const te_vector *vector, uint32_t element, uint32_t lane) {
  uint64_t value = 0;
  memcpy(&value, vector->u8 + element * lane, element);
  return value;
}

int64_t signed_lane_of(const te_vector *vector, uint32_t element, uint32_t lane) {
  const uint64_t value = lane_of(vector, element, lane);
  return (int64_t)(value > ones(8 * element - 1) ? value | ~ones(8 * element) : value);
}

void set_lane(te_vector *vector, uint32_t element, uint32_t lane, uint64_t value) {
  memcpy(vector->u8 + element * lane, &value, element);
}

static uint32_t size_of(const char *letters, char letter) {
  const char *found = letter ? strchr(letters, letter) : NULL;
  return found ? 1U << (found - letters) : 0;
}

static bool matches(model *m, const char *pattern, const char *name) {
  m->element = m->source_element = 0;
  m->scalar = false;
  for (; *pattern && *pattern != '*'; pattern++, name++) {
    if (*pattern == '%' && !strcmp(name + (*name == 's'), "bf16")) {
      m->element = 2;
      m->scalar = *name == 's';
      return true;
    }
    if (*pattern == '%') {
      if (*name != 'p' && *name != 's') return false;
      m->scalar = *name++ == 's';
    }
    if (*pattern == '#' || *pattern == '%') {
      m->source_element = m->element;
      m->element = size_of(*pattern == '#' ? "bwdq" : "-hsd", *name);
      if (!m->element) return false;
    } else if (*pattern == '?' ? !*name : *pattern != *name) {
      return false;
    }
  }
  return *pattern || !*name;
}

/* A format as the conversions spell it. A general register has its size from the operand. */
static uint32_t format_size(const char *text) {
  if (*text == 'u') text++;
  if (!strncmp(text + 1, "f8", 2)) return 1;
  if (!strncmp(text, "bf16", 4) || *text == 'w' || text[1] == 'h') return 2;
  return !strncmp(text, "qq", 2) || text[1] == 'd' ? 8 : 4;
}

/* A byte that is converted to has all of its source's lane. */
void model_size_conversion(model *m) {
  const char *from = m->name + strlen(name_has(m, "bias") ? "vcvtbias" : "vcvt"),
             *to = strrchr(m->name, '2') + 1;
  from += strspn(from, "tneo2");
  m->source_element = format_size(from);
  m->element = *to == 'i' ? m->source_element : format_size(to);
  m->scalar = *from == 's' || *to == 's';
}

bool model_find(model *m, const char *name) {
  const model_row *const tables[] = {simde_models, integer_models, real_models};
  for (size_t i = 0; i < sizeof tables / sizeof tables[0]; i++) {
    for (m->row = tables[i]; m->row->pattern; m->row++) {
      if (!matches(m, m->row->pattern, name)) continue;
      m->name = name;
      if (m->row->element) m->element = m->row->element;
      if (!m->source_element || m->row->element) m->source_element = m->element;
      if (!strncmp(name, "vcvt", 4) && !m->row->element) model_size_conversion(m);
      m->real_result = m->row->traits & MODEL_REAL;
      return true;
    }
  }
  return false;
}
