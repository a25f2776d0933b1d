/* Fuzzes `scan`: the ELF reader, the sweep and the report. */
#include "exec/scan/listing.h"
#include "fuzz/fuzz.h"
#include "report/summary.h"
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static te_survey survey;
  const te_listing listing = {"fuzz", &te_targets[TILEEMU_SPR], &survey};
  te_image image;
  te_error error;
  memset(&survey, 0, sizeof survey);
  if (te_image_read(&image, data, size, &error) && te_survey_image(&image, TILEEMU_SPR, &survey, &error)) {
    te_print_listing(fuzz_sink(), &listing);
    te_json_print(fuzz_sink(), te_listing_json(&listing));
  }
  te_survey_free(&survey);
  te_image_close(&image);
  return 0;
}
