/* tileemu-view, the program behind `tileemu view`. It stands apart so that tileemu itself needs no SDL. */
#include "base/hash.h"
#include "base/output.h"
#include "command/process.h"
#include "debug/commands/place.h"
#include "text/scanner.h"
#include "view/window.h"
#include <inttypes.h>

enum { MIN_SIDE = 200, MAX_SIDE = 8192 };

typedef struct request {
  const char *png, *select;
  bool has_at, profile;
  uint64_t at;
  te_look look;
} request;

TE_FLAG_SETTER(set_profile, request, profile)
TE_TEXT_SETTER(set_png, request, png)
TE_TEXT_SETTER(set_select, request, select)
TE_TEXT_SETTER(set_font, request, look.font)

static bool set_at(void *context, const char *value, te_error *error) {
  request *wanted = context;
  wanted->has_at = true;
  return te_parse_count(value, &wanted->at, error);
}

static bool set_size(void *context, const char *value, te_error *error) {
  uint64_t width = 0, height = 0;
  te_scanner in = te_scan_command(value, error);
  if (!te_scan_number(&in, &width) || !te_scan_accept(&in, 'x') || !te_scan_number(&in, &height) ||
      te_scan_peek(&in) || width < MIN_SIDE || height < MIN_SIDE || width > MAX_SIDE || height > MAX_SIDE)
    return TE_FAIL(error, "expected WIDTHxHEIGHT, each from %d to %d, not '%.80s'", MIN_SIDE, MAX_SIDE,
                   value);
  te_look *look = &((request *)context)->look;
  look->width = (int32_t)width;
  look->height = (int32_t)height;
  return true;
}

static const te_option OPTIONS[] = {
    {"png", 0, "FILE", "write a picture instead of opening a window; needs no display", set_png},
    {"at", 0, "N", "show the state after instruction N (default: 0, or the last for --png)", set_at},
    {"select", 0, "ELEMENT", "inspect this element, such as tmm0[3,5]", set_select},
    {"profile", 0, NULL, "start on the profile: the units and their stalls, and a roofline", set_profile},
    {"size", 0, "WxH", "in pixels (default for --png: 1600x900)", set_size},
    {"font", 0, "FILE", "a TrueType font to use for all text", set_font},
    {0}};

static const te_command_line LINE = {
    .name = "view",
    .usage = "[options] TRACE",
    .about = "Shows a text trace or a recording: tiles or Xe registers as heat maps, each instruction's "
             "footprint\n"
             "in memory, and a timeline. The arrow keys step, and the pointer inspects a value.",
    .examples = "  tileemu view gemm.tasm\n"
                "  tileemu view run.bin --png slide.png --at 12 --select 'tmm0[3,5]' --size 3200x1800\n",
    .groups = TE_OPTIONS_TARGET | TE_OPTIONS_BACKEND | TE_OPTIONS_NUMERICS | TE_OPTIONS_RULES |
              TE_OPTIONS_SUPPRESS | TE_OPTIONS_LIMITS,
    .options = OPTIONS,
    .min_operands = 1,
    .max_operands = 1};

static bool select_element(te_view *view, const char *text, te_error *error) {
  te_place place;
  te_scanner in = te_scan_command(text, error);
  if (te_parse_place(view->timeline, view->thread, &in, (te_place_rules){.default_count = 1}, &place)) {
    if (te_grid_in_state(&place.grid) && place.rows.count * place.columns.count == 1) {
      te_view_focus(view, (te_spot){TE_AREA_CARDS, place.grid, place.rows.first, place.columns.first});
      return true;
    }
    te_error_set(error, "name one element of a tile or register, such as tmm0[3,5]");
  }
  te_error_prefix(error, "tileemu view: --select: ");
  return false;
}

/* Reading a source claims it, so the picture replaces none, whether or not it shows that one. */
static void claim_sources(te_view *view) {
  const te_sites *sites = &view->timeline->replay.results.sites;
  char line[TE_SOURCE_LINE_SIZE];
  te_map seen = {0};
  for (te_site site = 1; site <= sites->count; site++) {
    const te_location place = te_sites_find(sites, site);
    const uint64_t key = te_hash_bytes(0, place.file, strlen(place.file));
    if (!place.line || te_map_get(&seen, key).number) continue;
    te_map_put(&seen, key, (te_map_value){1});
    te_source_line(&view->source, place.file, place.line, line);
  }
  te_map_free(&seen);
}

static bool write_picture(te_view *view, const request *wanted, te_error *error) {
  const te_look *look = &wanted->look;
  te_page page = {.view = view};
  if (te_outputs_exist()) claim_sources(view);
  bool saved = te_canvas_open(&page.canvas, look->width ? look->width : TE_PAGE_WIDTH,
                              look->width ? look->height : TE_PAGE_HEIGHT, look->font, error);
  if (saved) {
    te_draw(&page);
    saved = te_canvas_save(&page.canvas, wanted->png, error);
  }
  te_canvas_close(&page.canvas);
  return saved;
}

/* What could be read of a damaged trace is still shown, and the damage is reported afterwards. */
static bool show(te_view *view, const request *wanted, te_error *error) {
  const te_timeline *timeline = view->timeline;
  if (timeline->broken || (timeline->cut_short && wanted->at > view->count))
    return TE_FAIL(error, "%s", timeline->error.message);
  if (wanted->at > view->count)
    return TE_FAIL(error, "%s: there is no instruction %" PRIu64 ": the trace has %" PRIu64,
                   timeline->trace.name, wanted->at, view->count);
  te_view_go(view, wanted->has_at || !wanted->png ? wanted->at : view->count);
  if (wanted->select && !select_element(view, wanted->select, error)) return false;
  if (!te_view_show_profile(view, wanted->profile))
    return TE_FAIL(error, "%s",
                   timeline->broken ? timeline->error.message
                                    : "tileemu view: out of memory for the profile");
  if (TTF_Init() != 0) return TE_FAIL(error, "tileemu view: %s", TTF_GetError());
  const bool shown =
      wanted->png ? write_picture(view, wanted, error) : te_show_window(view, &wanted->look, error);
  TTF_Quit();
  return shown &&
         (!(timeline->cut_short || timeline->broken) || TE_FAIL(error, "%s", timeline->error.message));
}

int main(int argc, char **argv) {
  request wanted = {0};
  te_options options;
  te_catch_write_errors();
  const te_parsed parsed = te_parse_options(&LINE, argc, argv, &wanted, &options);
  if (parsed != TE_PARSED_RUN) return te_finish(parsed == TE_PARSED_HELP ? TE_EXIT_OK : TE_EXIT_USAGE);
  if (wanted.png) te_claim_output(wanted.png, NULL);
  if (wanted.look.font) te_claim_input(wanted.look.font, NULL);
  te_error error;
  te_timeline *timeline = te_timeline_open(options.operands[0], &options.overrides, &options.limits,
                                           &options.suppressions, &error);
  if (!timeline) return te_complain(&error);
  te_view *view = te_view_create(timeline);
  const bool shown = view ? show(view, &wanted, &error) : TE_FAIL(&error, "tileemu view: out of memory");
  te_view_destroy(view);
  te_timeline_destroy(timeline);
  return te_finish(shown ? TE_EXIT_OK : (int)te_complain(&error));
}
