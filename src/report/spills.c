/* Lists where tiles went through memory, the most frequent first. */
#include "report/spills.h"
#include <stdlib.h>

static int compare_sites(const void *first, const void *second) {
  const te_spill_site *x = first, *y = second;
  if (x->count != y->count) return x->count < y->count ? 1 : -1;
  if (x->store != y->store) return x->store < y->store ? -1 : 1;
  return (x->load > y->load) - (x->load < y->load);
}

static te_spills sorted(const te_spills *spills) {
  te_spills copy = *spills;
  qsort(copy.sites, copy.site_count, sizeof *copy.sites, compare_sites);
  return copy;
}

void te_print_spills(FILE *out, const te_scene *scene, const te_spills *spills) {
  if (spills->count == 0) return;
  const te_spills all = sorted(spills);
  te_print_figure(out, "spilled tiles", all.count, "  stored, and soon loaded again\n");
  for (uint32_t i = 0; i < all.site_count; i++) {
    te_print_figure(out, "", all.sites[i].count, "  from ");
    te_print_site(out, scene, all.sites[i].store);
    fputs(" to ", out);
    te_print_site(out, scene, all.sites[i].load);
    fputc('\n', out);
  }
}

static json_t *site_json(const te_scene *scene, te_site site) {
  const te_location location = te_scene_locate(scene, site);
  return json_pack("{so sI}", "file", te_json_text(location.file), "line", (json_int_t)location.line);
}

json_t *te_spills_json(const te_scene *scene, const te_spills *spills) {
  const te_spills all = sorted(spills);
  json_t *sites = json_array();
  for (uint32_t i = 0; i < all.site_count; i++)
    json_array_append_new(sites, json_pack("{so so sI}", "store", site_json(scene, all.sites[i].store),
                                           "load", site_json(scene, all.sites[i].load), "count",
                                           (json_int_t)all.sites[i].count));
  return json_pack("{sI so}", "total", (json_int_t)all.count, "by_site", sites);
}
