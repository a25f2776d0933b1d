/* The debugger at a terminal: a prompt, and with libedit, line editing, history and completion. */
#include "cli/prompt.h"
#include "config.h"
#include <locale.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static char PROMPT[] = "(tileemu) ";

#ifdef HAVE_EDIT
#include <histedit.h>
#include <sys/stat.h>

enum { HISTORY_LINES = 1000 };

typedef struct editor {
  te_debugger *debugger;
  EditLine *line;
  History *history;
  char *history_path;
} editor;

typedef struct candidates {
  uint32_t count;
  char common[128]; /* what all of them start with */
} candidates;

static void narrow(void *context, const char *word) {
  candidates *found = context;
  if (!found->count++) snprintf(found->common, sizeof found->common, "%s", word);
  size_t same = 0;
  while (found->common[same] && found->common[same] == word[same]) same++;
  found->common[same] = 0;
}

static void list_word(void *context, const char *word) {
  (void)context;
  printf("%s  ", word);
}

static unsigned char complete(EditLine *line, int key) {
  (void)key;
  editor *own;
  el_get(line, EL_CLIENTDATA, &own);
  const LineInfo *info = el_line(line);
  char *typed = strndup(info->buffer, (size_t)(info->cursor - info->buffer));
  if (!typed) return CC_ERROR;
  candidates found = {0};
  te_debugger_complete(own->debugger, typed, narrow, &found);
  const char *blank = strrchr(typed, ' ');
  const size_t length = strlen(blank ? blank + 1 : typed);
  unsigned char result = found.count ? CC_REFRESH : CC_ERROR;
  if (strlen(found.common) > length) el_insertstr(line, found.common + length);
  if (found.count == 1) el_insertstr(line, " ");
  if (found.count > 1 && strlen(found.common) <= length) {
    putchar('\n');
    te_debugger_complete(own->debugger, typed, list_word, NULL);
    putchar('\n');
    result = CC_REDISPLAY;
  }
  free(typed);
  return result;
}

static char *prompt_text(EditLine *line) {
  (void)line;
  return PROMPT;
}

/* $XDG_STATE_HOME/tileemu/history, with its directories made. NULL if there is no home. */
static char *make_history_path(void) {
  const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
  const bool has_state = state && *state == '/';
  char *path;
  if ((!has_state && (!home || *home != '/')) ||
      asprintf(&path, "%s%s/tileemu/history", has_state ? state : home, has_state ? "" : "/.local/state") < 0)
    return NULL;
  for (char *slash = path + strlen(has_state ? state : home); slash; slash = strchr(slash + 1, '/')) {
    *slash = 0;
    mkdir(path, 0700);
    *slash = '/';
  }
  return path;
}

static bool open_editor(editor *own, te_debugger *debugger) {
  setlocale(LC_CTYPE, "");
  *own = (editor){debugger, el_init("tileemu", stdin, stdout, stderr), history_init(), make_history_path()};
  if (!own->line || !own->history) return false;
  HistEvent event;
  history(own->history, &event, H_SETSIZE, HISTORY_LINES);
  history(own->history, &event, H_SETUNIQUE, 1);
  if (own->history_path) history(own->history, &event, H_LOAD, own->history_path);
  el_set(own->line, EL_CLIENTDATA, own);
  el_set(own->line, EL_EDITOR, "emacs");
  el_set(own->line, EL_SIGNAL, 1);
  el_set(own->line, EL_PROMPT, prompt_text);
  el_set(own->line, EL_HIST, history, own->history);
  el_set(own->line, EL_ADDFN, "tileemu-complete", "Complete a word", complete);
  el_set(own->line, EL_BIND, "^I", "tileemu-complete", NULL);
  el_set(own->line, EL_BIND, "^R", "em-inc-search-prev", NULL);
  el_source(own->line, NULL);
  return true;
}

static const char *read_line(editor *own) {
  int count;
  const char *line = el_gets(own->line, &count);
  HistEvent event;
  if (line && line[strspn(line, " \t\n")]) history(own->history, &event, H_ENTER, line);
  return line;
}

static void close_editor(editor *own) {
  HistEvent event;
  if (own->history && own->history_path) history(own->history, &event, H_SAVE, own->history_path);
  if (own->line) el_end(own->line);
  if (own->history) history_end(own->history);
  free(own->history_path);
}
#else
typedef struct editor {
  char *line;
  size_t room;
} editor;

static bool open_editor(editor *own, te_debugger *debugger) {
  (void)debugger;
  *own = (editor){0};
  return true;
}

static const char *read_line(editor *own) {
  fputs(PROMPT, stdout);
  fflush(stdout);
  clearerr(stdin);
  return getline(&own->line, &own->room, stdin) < 0 ? NULL : own->line;
}

static void close_editor(editor *own) {
  free(own->line);
}
#endif

static uint32_t terminal_width(void) {
  struct winsize size;
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

/* As in gdb, an empty line repeats a step. */
static te_executed run_line(te_debugger *debugger, const char *line, char **repeated) {
  te_debugger_set_width(debugger, terminal_width());
  if (!line[strspn(line, " \t\n")]) return *repeated ? te_debugger_execute(debugger, *repeated) : TE_EXECUTED;
  const te_executed result = te_debugger_execute(debugger, line);
  free(*repeated);
  *repeated = result == TE_EXECUTED_REPEATABLE ? strdup(line) : NULL;
  return result;
}

void te_prompt(te_debugger *debugger, volatile sig_atomic_t *interrupted) {
  editor own;
  char *repeated = NULL;
  for (bool going = open_editor(&own, debugger); going;) {
    *interrupted = 0;
    fflush(stdout);
    const char *line = read_line(&own);
    if (!line) putchar('\n');
    going = line ? run_line(debugger, line, &repeated) != TE_QUIT : *interrupted;
  }
  free(repeated);
  close_editor(&own);
}
