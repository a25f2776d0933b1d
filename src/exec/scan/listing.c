/* The words and keys of `scan`'s report. */
#include "exec/scan/listing.h"
#include "exec/code/heuristics.h"
#include "report/summary.h"
#include "text/print.h"
#include <inttypes.h>
#include <string.h>

enum { LINE_WIDTH = 100, FUNCTIONS_SHOWN = 20 };

typedef struct obstacle {
  const char *mnemonic, *reason;
  const te_tally *tally;
} obstacle;

/* Finds the next one from `*index` on. */
static bool next_obstacle(const te_listing *listing, uint32_t *index, obstacle *found) {
  const te_survey *survey = listing->survey;
  enum { UNDECODABLE = TE_OPCODE_LIMIT + TE_MNEMONIC_COUNT, FEATURES, END = FEATURES + TE_CPU_FLAG_COUNT };
  while (*index < END) {
    const uint32_t i = (*index)++;
    if (i < TE_OPCODE_LIMIT) {
      if (te_target_has(listing->target, te_ops[i].feature)) continue;
      *found = (obstacle){te_ops[i].mnemonic, "the target lacks it", &survey->tile[i]};
    } else if (i < UNDECODABLE) {
      const ZydisMnemonic mnemonic = i - TE_OPCODE_LIMIT;
      *found = (obstacle){te_mnemonic_name(mnemonic), "not emulated", &survey->unsupported[mnemonic]};
    } else if (i == UNDECODABLE) {
      *found = (obstacle){"unknown", "of a later extension, or data", &survey->undecodable};
    } else {
      *found = (obstacle){te_cpuid_bits[i - FEATURES].name, "the target lacks this feature",
                          &survey->lacking[i - FEATURES]};
    }
    if (found->tally->count) return true;
  }
  return false;
}

static bool has_obstacles(const te_listing *listing) {
  uint32_t index = 0;
  obstacle found;
  return next_obstacle(listing, &index, &found);
}

static bool is_complete(const te_survey *survey) {
  return survey->code_bytes && !survey->unread.count;
}

bool te_listing_is_clean(const te_listing *listing) {
  return is_complete(listing->survey) && !has_obstacles(listing);
}

typedef const char *name_fn(uint32_t index);

/* Tallies by mnemonic. */
typedef struct family {
  const te_tally *tallies;
  uint32_t count;
  name_fn *name;
} family;

static const char *tile_name(uint32_t index) {
  return te_ops[index].mnemonic;
}

static const char *other_name(uint32_t index) {
  return te_mnemonic_name((ZydisMnemonic)index);
}

static family tile_family(const te_survey *survey) {
  return (family){survey->tile, TE_OPCODE_LIMIT, tile_name};
}

static family vector_family(const te_survey *survey) {
  return (family){survey->emulated, TE_MNEMONIC_COUNT, other_name};
}

static family apx_family(const te_survey *survey) {
  return (family){survey->apx, TE_MNEMONIC_COUNT, other_name};
}

static uint64_t total_of(family members) {
  uint64_t total = 0;
  for (uint32_t i = 0; i < members.count; i++) total += members.tallies[i].count;
  return total;
}

/* The rule of `exec --avx512 auto`. */
static bool shown_avx512(const te_listing *listing) {
  const te_survey *survey = listing->survey;
  return survey->requests_permission || total_of(tile_family(survey)) ||
         te_detects_for_others(basename(listing->path));
}

static void print_family(FILE *out, const char *label, family members) {
  int column = LINE_WIDTH;
  te_print_figure(out, label, total_of(members), "%s", "");
  for (uint32_t i = 0; i < members.count; i++) {
    char item[64];
    if (!members.tallies[i].count) continue;
    const int length =
        snprintf(item, sizeof item, "  %s %" PRIu64, members.name(i), members.tallies[i].count);
    if (column + length > LINE_WIDTH) {
      fputc('\n', out);
      column = 0;
    }
    fputs(item, out);
    column += length;
  }
  fputc('\n', out);
}

static void print_place(FILE *out, const te_tally *tally) {
  fprintf(out, "0x%" PRIx64 "%s", tally->address, tally->function ? " in " : "");
  if (tally->function) te_print_safe(out, tally->function);
  fputc('\n', out);
}

static void print_by_function(FILE *out, const te_tally *tallies, uint64_t count) {
  for (uint64_t i = 0; i < count && i < FUNCTIONS_SHOWN; i++) {
    fprintf(out, "  %" PRIu64 " from ", tallies[i].count);
    print_place(out, &tallies[i]);
  }
  if (count > FUNCTIONS_SHOWN)
    fprintf(out, "  and %" PRIu64 " more, which --json lists\n", count - FUNCTIONS_SHOWN);
}

static void print_unread(FILE *out, const te_survey *survey) {
  if (!survey->code_bytes) fputs("It has no machine code, so nothing was checked.\n", out);
  if (!survey->unread.count) return;
  fputs("These bytes could not be decoded. They are data or instructions of a later extension, and what\n"
        "follows them in their function may have been misread:\n",
        out);
  print_by_function(out, survey->unread.items, survey->unread.count);
}

/* Libraries keep such code for other CPUs, as glibc's libm does with FMA4, so it leaves the status alone. */
static bool print_absent(FILE *out, const te_survey *survey) {
  bool any = false;
  for (te_cpu_flag flag = 0; flag < TE_CPU_FLAG_COUNT; flag++) {
    if (!survey->absent[flag].count) continue;
    if (!any) fputs("exec does not provide these features, so their code must test CPUID first:\n", out);
    any = true;
    fprintf(out, "  %s: %" PRIu64 ", the first at ", te_cpuid_bits[flag].name, survey->absent[flag].count);
    print_place(out, &survey->absent[flag]);
  }
  return any;
}

void te_print_listing(FILE *out, const te_listing *listing) {
  const te_survey *survey = listing->survey;
  te_print_safe(out, listing->path);
  fprintf(out, ", for %s\n", listing->target->title);
  print_family(out, "tile instructions", tile_family(survey));
  if (survey->functions.count) te_print_figure(out, "functions with tiles", survey->functions.count, "\n");
  print_by_function(out, survey->functions.items, survey->functions.count);
  print_family(out, "AVX-512, emulated", vector_family(survey));
  if (total_of(apx_family(survey))) print_family(out, "APX, emulated", apx_family(survey));
  te_print_figure(out, "CPUID", survey->cpuid, "\n");
  fprintf(out, "It %s Linux for tile data, and by default exec %s it AVX-512.\n",
          survey->requests_permission ? "asks" : "does not ask",
          shown_avx512(listing) ? "shows" : "does not show");
  if (survey->requests_permission && !total_of(tile_family(survey)))
    fputs("Its tile instructions are generated at run time, or lie in another file.\n", out);
  const bool has_absent = print_absent(out, survey);
  if (te_listing_is_clean(listing)) fprintf(out, "Nothing %sis unsupported.\n", has_absent ? "else " : "");
  if (has_obstacles(listing)) fputs("These stop the program if it reaches them:\n", out);
  obstacle found;
  for (uint32_t index = 0; next_obstacle(listing, &index, &found);) {
    fprintf(out, "  %s (%s): %" PRIu64 ", the first at ", found.mnemonic, found.reason, found.tally->count);
    print_place(out, found.tally);
  }
  print_unread(out, survey);
}

static json_t *family_json(family members) {
  json_t *counts = json_object();
  for (uint32_t i = 0; i < members.count; i++)
    if (members.tallies[i].count)
      json_object_set_new(counts, members.name(i), json_integer((json_int_t)members.tallies[i].count));
  return json_pack("{sI so}", "total", (json_int_t)total_of(members), "by_mnemonic", counts);
}

static json_t *tally_json(const te_tally *tally) {
  char address[24];
  snprintf(address, sizeof address, "0x%" PRIx64, tally->address);
  return json_pack("{sI ss so}", "count", (json_int_t)tally->count, "address", address, "function",
                   tally->function ? te_json_text(tally->function) : json_null());
}

static json_t *tallies_json(const te_tally *tallies, uint64_t count) {
  json_t *list = json_array();
  for (uint64_t i = 0; i < count; i++) json_array_append_new(list, tally_json(&tallies[i]));
  return list;
}

static json_t *absent_json(const te_survey *survey) {
  json_t *features = json_object();
  for (te_cpu_flag flag = 0; flag < TE_CPU_FLAG_COUNT; flag++)
    if (survey->absent[flag].count)
      json_object_set_new(features, te_cpuid_bits[flag].name, tally_json(&survey->absent[flag]));
  return features;
}

json_t *te_listing_json(const te_listing *listing) {
  const te_survey *survey = listing->survey;
  json_t *functions = tallies_json(survey->functions.items, survey->functions.count),
         *obstacles = json_array();
  obstacle found;
  for (uint32_t index = 0; next_obstacle(listing, &index, &found);) {
    json_t *entry = json_pack("{ss ss}", "mnemonic", found.mnemonic, "reason", found.reason);
    json_object_update_new(entry, tally_json(found.tally));
    json_array_append_new(obstacles, entry);
  }
  return json_pack(
      "{si ss so so so so so sI sb sb so so so sb}", "version", 1, "target", listing->target->name, "file",
      te_json_text(listing->path), "instructions", family_json(tile_family(survey)), "functions", functions,
      "avx512", family_json(vector_family(survey)), "apx", family_json(apx_family(survey)), "cpuid",
      (json_int_t)survey->cpuid, "requests_permission", survey->requests_permission, "shown_avx512",
      shown_avx512(listing), "unsupported", obstacles, "absent_features", absent_json(survey), "unread",
      tallies_json(survey->unread.items, survey->unread.count), "complete", is_complete(survey));
}
