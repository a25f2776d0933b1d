/* Compares elements with their expected values, and keeps the first that differ. */
#include "trace/compare.h"
#include <string.h>

void te_compare(te_comparison *comparison, const te_data_record *expected, const uint8_t *actual) {
  if (!comparison->open) {
    *comparison = (te_comparison){.first = *expected};
    comparison->first.bytes = NULL;
  }
  const tileemu_type type = expected->type;
  const uint64_t size = te_data_size(expected), count = size * 8 / te_types[type].bits,
                 start = comparison->elements;
  comparison->open = expected->continued;
  comparison->elements += count;
  if (memcmp(expected->bytes, actual, size) == 0) return;
  for (uint64_t i = 0; i < count; i++) {
    const uint64_t got = te_element_get(type, actual, i), wanted = te_element_get(type, expected->bytes, i);
    if (got == wanted) continue;
    const uint64_t distance = te_ulp_distance(type, got, wanted);
    const bool either_nan = te_is_nan(type, got) || te_is_nan(type, wanted);
    if (expected->ulp &&
        (either_nan ? te_is_nan(type, got) && te_is_nan(type, wanted) : distance <= expected->ulp))
      continue;
    if (comparison->differing < TE_DIFFERENCES_KEPT)
      comparison->kept[comparison->differing] = (te_difference){start + i, got, wanted};
    comparison->differing++;
    if (distance > comparison->worst_ulp) comparison->worst_ulp = distance;
  }
}
