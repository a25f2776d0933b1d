/* The visualizer's window: its keys, its pointer, and showing what has been drawn. */
#include "view/window.h"
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 8, PLAY_MILLISECONDS = 120 };

typedef struct window {
  SDL_Window *handle;
  const te_look *look;
  te_page page;
  /* Events only set these, so that a burst of them costs one seek and one drawing. */
  uint64_t wanted;
  double x, y; /* of the pointer, on the page */
  bool pointer_moved, needs_drawing, scrubbing, playing, closed;
  uint32_t last_played;
} window;

static void catch_up(window *own) {
  if (own->wanted == own->page.view->number) return;
  te_view_go(own->page.view, own->wanted);
  own->needs_drawing = true;
}

static void move_by(window *own, uint64_t distance, bool backward) {
  const uint64_t room = backward ? own->wanted : own->page.view->count - own->wanted;
  if (distance > room) distance = room;
  own->wanted = backward ? own->wanted - distance : own->wanted + distance;
}

static void search(window *own, te_search what, bool backward) {
  catch_up(own);
  own->wanted = te_view_search(own->page.view, what, backward);
}

/* Under a name that no file has yet. */
static void save_picture(window *own) {
  catch_up(own);
  char path[64];
  uint32_t copy = 1;
  snprintf(path, sizeof path, "tileemu-%" PRIu64 ".png", own->wanted);
  while (access(path, F_OK) == 0)
    snprintf(path, sizeof path, "tileemu-%" PRIu64 "-%" PRIu32 ".png", own->wanted, ++copy);
  own->page.interactive = false;
  te_draw(&own->page);
  own->page.interactive = own->needs_drawing = true;
  te_error error;
  if (te_canvas_save(&own->page.canvas, path, &error))
    printf("Saved %s\n", path);
  else
    fprintf(stderr, "%s\n", error.message);
  fflush(stdout);
}

static void on_key(window *own, SDL_Keysym key) {
  te_view *view = own->page.view;
  const bool shift = (key.mod & KMOD_SHIFT) != 0;
  const uint64_t leap = view->count / 100 > 10 ? view->count / 100 : 10;
  switch (key.sym) {
  case SDLK_RIGHT:
  case SDLK_LEFT:
    move_by(own, 1, key.sym == SDLK_LEFT);
    break;
  case SDLK_DOWN:
  case SDLK_UP:
    search(own, TE_SEARCH_SAME_THREAD, key.sym == SDLK_UP);
    break;
  case SDLK_PAGEDOWN:
  case SDLK_PAGEUP:
    move_by(own, leap, key.sym == SDLK_PAGEUP);
    break;
  case SDLK_END:
  case SDLK_HOME:
    move_by(own, UINT64_MAX, key.sym == SDLK_HOME);
    break;
  case SDLK_m:
  case SDLK_n:
  case SDLK_t:
    search(own,
           key.sym == SDLK_m   ? TE_SEARCH_MULTIPLY
           : key.sym == SDLK_n ? TE_SEARCH_PROBLEM
                               : TE_SEARCH_OTHER_THREAD,
           shift);
    break;
  case SDLK_SPACE:
    own->playing = !own->playing;
    break;
  case SDLK_b:
    view->shows_b = !view->shows_b;
    if (view->focus.area != TE_AREA_MEMORY) te_view_focus(view, view->focus);
    own->needs_drawing = true;
    break;
  case SDLK_p:
    if (!te_view_show_profile(view, !view->shows_profile))
      fputs("tileemu view: out of memory for the profile\n", stderr);
    own->needs_drawing = true;
    break;
  case SDLK_s:
    save_picture(own);
    break;
  default:
    own->closed |= key.sym == SDLK_q || key.sym == SDLK_ESCAPE;
  }
}

static void on_pointer(window *own, int32_t x, int32_t y) {
  const te_canvas *canvas = &own->page.canvas;
  int width;
  SDL_GetWindowSize(own->handle, &width, NULL);
  const double density = width > 0 ? (double)canvas->surface->w / width : 1;
  own->x = ((x + 0.5) * density - canvas->left) / canvas->scale;
  own->y = ((y + 0.5) * density - canvas->top) / canvas->scale;
  own->pointer_moved = true;
  if (own->scrubbing) own->wanted = te_scrubber_number(&own->page, own->x);
}

static void on_press(window *own, const SDL_MouseButtonEvent *press) {
  on_pointer(own, press->x, press->y);
  own->scrubbing = te_on_scrubber(own->x, own->y);
  const uint64_t listed = te_listed_number(&own->page, own->x, own->y);
  if (own->scrubbing) own->wanted = te_scrubber_number(&own->page, own->x);
  if (listed) own->wanted = listed;
}

static void on_event(window *own, const SDL_Event *event) {
  if (event->type == SDL_QUIT) own->closed = true;
  if (event->type == SDL_WINDOWEVENT) own->needs_drawing = true;
  if (event->type == SDL_KEYDOWN) on_key(own, event->key.keysym);
  if (event->type == SDL_MOUSEMOTION) on_pointer(own, event->motion.x, event->motion.y);
  if (event->type == SDL_MOUSEBUTTONDOWN && event->button.button == SDL_BUTTON_LEFT)
    on_press(own, &event->button);
  if (event->type == SDL_MOUSEBUTTONUP) own->scrubbing = false;
  if (event->type == SDL_MOUSEWHEEL) move_by(own, (uint64_t)llabs(event->wheel.y), event->wheel.y > 0);
}

/* The focus stays when the pointer leaves, so that it can go on to the memory panel or out of a screenshot.
 */
static void follow_pointer(window *own) {
  te_view *view = own->page.view;
  const te_spot spot = te_spot_at(&own->page, own->x, own->y);
  own->pointer_moved = false;
  if (spot.area == TE_AREA_NONE ||
      (spot.area == view->focus.area && spot.grid.start == view->focus.grid.start &&
       spot.row == view->focus.row && spot.column == view->focus.column))
    return;
  te_view_focus(view, spot);
  own->needs_drawing = true;
}

static void set_title(const window *own) {
  const te_view *view = own->page.view;
  char caption[TE_CAPTION_SIZE], title[2 * TE_CAPTION_SIZE];
  if (view->shows_profile)
    snprintf(caption, sizeof caption, "profile");
  else
    te_focus_caption(view, caption);
  snprintf(title, sizeof title, "tileemu: instruction %" PRIu64 " of %" PRIu64 "%s%s", view->number,
           view->count, *caption ? ", " : "", caption);
  SDL_SetWindowTitle(own->handle, title);
}

static bool present(window *own, te_error *error) {
  SDL_Surface *screen = SDL_GetWindowSurface(own->handle);
  if (!screen) return TE_FAIL(error, "tileemu view: %s", SDL_GetError());
  te_canvas *canvas = &own->page.canvas;
  if (!canvas->surface || canvas->surface->w != screen->w || canvas->surface->h != screen->h) {
    te_canvas_close(canvas);
    if (!te_canvas_open(canvas, screen->w, screen->h, own->look->font, error)) return false;
  }
  te_draw(&own->page);
  SDL_BlitSurface(canvas->surface, NULL, screen, NULL);
  SDL_UpdateWindowSurface(own->handle);
  set_title(own);
  own->needs_drawing = false;
  return true;
}

static bool run(window *own, te_error *error) {
  while (!own->closed) {
    if (own->needs_drawing && !present(own, error)) return false;
    if (own->pointer_moved) {
      follow_pointer(own);
      continue;
    }
    SDL_Event event;
    /* SDL 2.26 ends a wait with an X event from a second connection. If that reaches the server after the
     * window has closed, Xlib kills the process. */
    if (!SDL_PollEvent(NULL)) SDL_Delay(POLL_MILLISECONDS);
    while (SDL_PollEvent(&event)) on_event(own, &event);
    if (own->playing && SDL_GetTicks() - own->last_played >= PLAY_MILLISECONDS) {
      own->last_played = SDL_GetTicks();
      move_by(own, 1, false);
      own->playing = own->wanted < own->page.view->count;
    }
    catch_up(own);
  }
  return true;
}

/* With no display SDL falls back on drivers that show nothing, unless the user asked for one of them. */
static bool has_display(void) {
  const char *driver = SDL_GetCurrentVideoDriver();
  return getenv("SDL_VIDEODRIVER") || (strcmp(driver, "offscreen") != 0 && strcmp(driver, "dummy") != 0);
}

static SDL_Window *open_window(const te_look *look) {
  int width = look->width, height = look->height;
  if (!width) {
    SDL_Rect screen = {0, 0, TE_PAGE_WIDTH, TE_PAGE_HEIGHT};
    SDL_GetDisplayUsableBounds(0, &screen);
    const double scale = 0.9 * fmin((double)screen.w / TE_PAGE_WIDTH, (double)screen.h / TE_PAGE_HEIGHT);
    width = (int)(TE_PAGE_WIDTH * scale);
    height = (int)(TE_PAGE_HEIGHT * scale);
  }
  /* The picture is drawn in memory, so X11 needs no OpenGL to show it. */
  if (strcmp(SDL_GetCurrentVideoDriver(), "x11") == 0) SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
  return SDL_CreateWindow("tileemu", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, width, height,
                          SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
}

bool te_show_window(te_view *view, const te_look *look, te_error *error) {
  SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
  window own = {.look = look,
                .page = {.view = view, .interactive = true},
                .wanted = view->number,
                .needs_drawing = true};
  const bool started = SDL_Init(SDL_INIT_VIDEO) == 0;
  if (started && has_display()) own.handle = open_window(look);
  const bool shown =
      own.handle ? run(&own, error)
                 : TE_FAIL(error, "tileemu view: cannot open a window: %s; --png FILE needs no display",
                           started && !has_display() ? "there is no display" : SDL_GetError());
  te_canvas_close(&own.page.canvas);
  if (own.handle) SDL_DestroyWindow(own.handle);
  SDL_Quit();
  return shown;
}
