/* `info`: the state of the machine and of the trace. */
#include "debug/commands/session.h"
#include "report/summary.h"
#include "text/print.h"
#include <inttypes.h>

enum { LISTED_PROBLEMS = 50 };

static void read_to_end(te_debugger *debugger) {
  te_timeline *timeline = debugger->timeline;
  const te_moment moment = timeline->moment;
  while (!timeline->complete && !te_interrupted(debugger) && te_timeline_advance(timeline)) continue;
  te_timeline_seek(timeline, moment);
}

static void print_use(te_debugger *debugger, const te_reading *reading, uint64_t byte) {
  if (reading->multiply) fprintf(debugger->out, ", %c of #%" PRIu64, reading->role, reading->multiply);
  const te_origin origin =
      te_origin_of(debugger->timeline, debugger->thread, debugger->timeline->moment, byte);
  if (origin.kind == TE_ORIGIN_SET) fprintf(debugger->out, ", set before #%" PRIu64, origin.number + 1);
  if (origin.kind == TE_ORIGIN_INSTRUCTION || te_origin_is_transfer(origin))
    fprintf(debugger->out, ", written by #%" PRIu64 " %s", origin.number,
            te_timeline_info(debugger->timeline, origin.number)->mnemonic);
  fputc('\n', debugger->out);
}

static void info_tiles(te_debugger *debugger) {
  te_timeline *timeline = debugger->timeline;
  const te_amx_state *amx = &te_timeline_contents(timeline, debugger->thread).machine->state.amx;
  const te_tile_config config = amx->config;
  if (!config.palette) {
    fputs("The tiles are not configured.\n", debugger->out);
    return;
  }
  fprintf(debugger->out, "palette %u, start_row %u, configured at ", config.palette, config.start_row);
  te_print_site(debugger->out, &timeline->replay.results.scene, amx->config_site);
  fputc('\n', debugger->out);
  for (uint32_t tile = 0; tile < TE_TILES; tile++) {
    if (!config.rows[tile]) continue;
    const uint64_t byte = te_tile_grid(&config, tile, TILEEMU_U8).start;
    const te_reading reading = te_reading_of(timeline, debugger->thread, byte);
    fprintf(debugger->out, "tmm%" PRIu32 "  %ux%u bytes", tile, config.rows[tile], config.colsb[tile]);
    if (reading.multiply) fprintf(debugger->out, " of %s", te_types[reading.type].name);
    print_use(debugger, &reading, byte);
  }
}

static void info_registers(te_debugger *debugger) {
  te_timeline *timeline = debugger->timeline;
  if (!te_target_has(timeline->idle.target, TE_FEATURE_XE)) {
    info_tiles(debugger);
    return;
  }
  te_held held[TE_GRF_MAX];
  const uint32_t count = te_held_registers(timeline, debugger->thread, held);
  if (!count) fputs("No register has been written.\n", debugger->out);
  for (uint32_t i = 0; i < count; i++) {
    const te_grid *grid = &held[i].grid;
    char name[TE_GRID_NAME_SIZE];
    fprintf(debugger->out, "%-5s %" PRIu64 "x%" PRIu64 " %s", te_grid_name(grid, NULL, name), grid->rows,
            grid->columns, te_types[grid->type].name);
    print_use(debugger, &held[i].reading, grid->start);
  }
}

static void info_buffers(te_debugger *debugger) {
  const te_guest *guest = &debugger->timeline->replay.guest;
  if (!guest->buffer_count)
    fputs("No buffers. A recording knows memory by address, and only the bytes that its instructions "
          "touched.\n",
          debugger->out);
  for (uint32_t i = 0; i < guest->buffer_count; i++) {
    const te_buffer_record *declared = &guest->buffers[i].declared;
    te_print_safe(debugger->out, declared->name);
    fprintf(debugger->out, "  %s ", te_types[declared->type].name);
    if (declared->rows) fprintf(debugger->out, "%" PRIu64 "x", declared->rows);
    fprintf(debugger->out, "%" PRIu64 " at 0x%" PRIx64 "\n", declared->columns, declared->address);
  }
}

static void info_threads(te_debugger *debugger) {
  read_to_end(debugger);
  const te_timeline *timeline = debugger->timeline;
  const uint64_t done = te_timeline_done(timeline);
  for (uint64_t i = 0; i < timeline->threads.count; i++) {
    const te_thread_span *span = &timeline->threads.items[i];
    fprintf(debugger->out,
            "%c thread %" PRIu32 ": %" PRIu64 " instructions, #%" PRIu64 " to #%" PRIu64 ", %s\n",
            span->id == debugger->thread ? '*' : ' ', span->id, span->count, span->first, span->last,
            done >= span->last        ? "finished"
            : done + 1 >= span->first ? "running"
                                      : "yet to start");
  }
}

static void info_problems(te_debugger *debugger) {
  read_to_end(debugger);
  te_timeline *timeline = debugger->timeline;
  if (!timeline->remarks.count) fputs("No faults, findings, NaNs or failed expectations.\n", debugger->out);
  for (uint64_t i = 0; i < timeline->remarks.count && i < LISTED_PROBLEMS; i++) {
    fprintf(debugger->out, "After #%" PRIu64 ": ", timeline->remarks.items[i].moment / 2);
    te_timeline_print_remark(timeline, debugger->out, &timeline->remarks.items[i]);
  }
  if (timeline->remarks.count > LISTED_PROBLEMS)
    fprintf(debugger->out, "And %" PRIu64 " more.\n", timeline->remarks.count - LISTED_PROBLEMS);
}

static void info_statistics(te_debugger *debugger) {
  te_stats stats;
  const te_summary summary = te_summary_of(&debugger->timeline->replay, &stats);
  te_print_summary(debugger->out, &summary);
}

static const struct {
  const char *name;
  void (*print)(te_debugger *debugger);
} TOPICS[] = {{"breakpoints", te_info_breakpoints},
              {"buffers", info_buffers},
              {"findings", info_problems},
              {"problems", info_problems},
              {"registers", info_registers},
              {"statistics", info_statistics},
              {"threads", info_threads},
              {"tiles", info_registers},
              {"watchpoints", te_info_breakpoints}};

static const char *topic_name(uint32_t value) {
  return TOPICS[value].name;
}

const te_vocabulary te_info_topics = {"topic", sizeof TOPICS / sizeof *TOPICS, topic_name};

bool te_do_info(te_debugger *debugger, te_scanner *in) {
  if (!te_scan_peek(in)) {
    te_debugger_show_position(debugger);
    info_registers(debugger);
    return true;
  }
  uint32_t topic = 0; /* gdb's `info b` */
  if ((!te_scan_whole(in, "b") && !te_find_choice(te_scan_token(in), &te_info_topics, &topic, in->error)) ||
      !te_need_end(in))
    return false;
  TOPICS[topic].print(debugger);
  return true;
}
