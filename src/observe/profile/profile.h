/* A profile: what each site has cost. It holds no pointer and never grows, and all zero is empty. */
#ifndef TE_OBSERVE_PROFILE_PROFILE_H
#define TE_OBSERVE_PROFILE_PROFILE_H

#include "base/hash.h"
#include "core/op.h"

/* Time is kept in ticks. A transfer's tenths of a cycle for 16 cache lines are then its ticks for one. */
enum { TE_TICKS_PER_CYCLE = 160 };

/* Every tick of a run is spent on one of these. A transfer counts only while the multiplier stands idle. */
typedef enum te_spent {
  TE_SPENT_L1, /* these four are in the order of te_memory_level */
  TE_SPENT_L2,
  TE_SPENT_L3,
  TE_SPENT_MEMORY,
  TE_SPENT_MULTIPLY,
  TE_SPENT_LATENCY,
  TE_SPENT_CONFIG,
  TE_SPENT_MESSAGE, /* this and the rest are Xe's */
  TE_SPENT_BANKS,
  TE_SPENT_ALU,
  TE_SPENT_COUNT
} te_spent;

typedef enum te_advice_code {
#define TE_ADVICE(NAME, text) TE_ADVICE_##NAME,
#include "observe/profile/advice.def"
  TE_ADVICE_COUNT
} te_advice_code;

/* The evidence for one code of advice. advice.def says what is counted. */
typedef struct te_waste {
  uint64_t count;
  uint64_t ticks; /* that a cure would take off a unit, which may not be the one that others wait for */
} te_waste;

/* Every member is a sum, so that profiles add up in any order. */
typedef struct te_costs {
  uint64_t instructions, multiplies, loads, stores, prefetches;
  uint64_t macs;
  uint64_t fill; /* summed over the multiplies; a full one has TE_FULL_FILL */
  uint64_t spent[TE_SPENT_COUNT];
  te_waste waste[TE_ADVICE_COUNT];
  /* AMX: */
  uint64_t loaded[TE_MEMORY_LEVELS], stored[TE_MEMORY_LEVELS]; /* cache lines, by where they were found */
  uint64_t prefetched[TE_MEMORY_LEVELS];                       /* only those from beyond L2 */
  uint64_t busy;                                               /* ticks of the port, hidden or not */
  uint64_t first_touches, first_touch_ticks; /* the part of memory's lines and spent ticks that was new */
  uint64_t reloads; /* of tiles that became A or B, and that the thread had touched before */
  /* Xe: */
  uint64_t blocks; /* 2D loads, stores and prefetches */
  uint64_t bytes, local_bytes, clipped_bytes;
} te_costs;

enum { TE_FULL_FILL = 4096 };

/* Operands for the words of advice. Of several, the greatest is kept, which no order of adding changes. */
typedef union te_example {
  uint64_t bits;
  struct {
    uint8_t rows, row_bytes, depth;
    uint8_t offset;  /* of the first row in its cache line */
    uint32_t stride; /* without its sign */
  };
  uint8_t was_released; /* of a configuration that is loaded again */
} te_example;

typedef struct te_site_costs {
  te_site site;
  te_costs costs;
  te_example examples[TE_ADVICE_COUNT];
} te_site_costs;

enum { TE_PROFILE_SITES = 16384 };

/* The site of all that did not fit. */
#define TE_OTHER_SITES UINT64_MAX

typedef struct te_profile {
  uint64_t threads, longest_thread; /* of those that have ended; in ticks */
  uint32_t count;
  uint16_t index[2 * TE_PROFILE_SITES]; /* by the hash of a site: the number of its row, from 1 */
  te_site_costs rows[TE_PROFILE_SITES];
} te_profile;

/* Only the top bits of a hash depend on the top bits of a site, where exec has its module or kernel. */
static inline uint64_t te_first_probe(te_site site) {
  return te_hash(0, site) / (UINT64_MAX / (2 * TE_PROFILE_SITES) + 1);
}

te_site_costs *te_profile_search(te_profile *profile, te_site site);

/* Finds or adds a site's row. */
static inline te_site_costs *te_profile_row(te_profile *profile, te_site site) {
  const uint32_t number = profile->index[te_first_probe(site)];
  te_site_costs *row = &profile->rows[(number - 1) % TE_PROFILE_SITES];
  return number && row->site == site ? row : te_profile_search(profile, site);
}

/* Adds another profile with the same sites. `part` may hold any bytes. */
void te_profile_add(te_profile *total, const te_profile *part);

/* It touches only the rows that were used. */
void te_profile_clear(te_profile *profile);

/* Adds up one row; the site stays. */
void te_site_costs_add(te_site_costs *total, const te_site_costs *part);

static inline void te_note_waste(te_site_costs *row, te_advice_code code, te_waste waste,
                                 te_example example) {
  row->costs.waste[code].count += waste.count;
  row->costs.waste[code].ticks += waste.ticks;
  if (example.bits > row->examples[code].bits) row->examples[code] = example;
}

#endif
