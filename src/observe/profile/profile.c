/* The table of a profile's sites, and adding profiles up. */
#include "observe/profile/profile.h"

/* The index is never more than half full, so only one that a program has written over comes near this. */
enum { MOST_PROBES = 256 };

te_site_costs *te_profile_search(te_profile *profile, te_site site) {
  te_site_costs *others = &profile->rows[TE_PROFILE_SITES - 1];
  uint64_t at = te_first_probe(site);
  for (uint32_t probes = 0; probes < MOST_PROBES; probes++, at++) {
    uint16_t *number = &profile->index[at % (2 * TE_PROFILE_SITES)];
    if (*number == 0) {
      if (profile->count >= TE_PROFILE_SITES - 1) break;
      profile->rows[profile->count % TE_PROFILE_SITES].site = site;
      *number = (uint16_t)++profile->count;
    }
    te_site_costs *row = &profile->rows[(*number - 1U) % TE_PROFILE_SITES];
    if (row->site == site) return row;
  }
  profile->count = TE_PROFILE_SITES;
  others->site = TE_OTHER_SITES;
  return others;
}

void te_profile_clear(te_profile *profile) {
  memset(profile, 0, offsetof(te_profile, rows) + profile->count * sizeof *profile->rows);
}

void te_site_costs_add(te_site_costs *total, const te_site_costs *part) {
  enum { SUMS = sizeof(te_costs) / sizeof(uint64_t) };
  uint64_t sums[SUMS], added[SUMS];
  memcpy(sums, &total->costs, sizeof sums);
  memcpy(added, &part->costs, sizeof added);
  for (uint32_t i = 0; i < SUMS; i++) sums[i] += added[i];
  memcpy(&total->costs, sums, sizeof sums);
  for (uint32_t code = 0; code < TE_ADVICE_COUNT; code++)
    te_note_waste(total, (te_advice_code)code, (te_waste){0}, part->examples[code]);
}

void te_profile_add(te_profile *total, const te_profile *part) {
  total->threads += part->threads;
  if (part->longest_thread > total->longest_thread) total->longest_thread = part->longest_thread;
  for (uint32_t i = 0; i < part->count && i < TE_PROFILE_SITES; i++)
    te_site_costs_add(te_profile_row(total, part->rows[i].site), &part->rows[i]);
}
