/* A picture in memory: its shapes, and saving it as a PNG. */
#include "view/canvas.h"
#include "base/output.h"
#include "view/fonts.h"
#include <math.h>
#include <png.h>

bool te_canvas_open(te_canvas *canvas, int32_t width, int32_t height, const char *font, te_error *error) {
  const double scale = fmin((double)width / TE_PAGE_WIDTH, (double)height / TE_PAGE_HEIGHT);
  *canvas = (te_canvas){SDL_CreateRGBSurfaceWithFormat(0, width, height, 32, SDL_PIXELFORMAT_RGB888),
                        scale,
                        floor((width - scale * TE_PAGE_WIDTH) / 2),
                        floor((height - scale * TE_PAGE_HEIGHT) / 2),
                        {NULL}};
  if (!canvas->surface) return TE_FAIL(error, "tileemu view: %s", SDL_GetError());
  return te_open_fonts(canvas, font, error);
}

void te_canvas_close(te_canvas *canvas) {
  for (uint32_t i = 0; i < TE_FONT_COUNT; i++)
    if (canvas->fonts[i]) TTF_CloseFont(canvas->fonts[i]);
  SDL_FreeSurface(canvas->surface);
  *canvas = (te_canvas){0};
}

static bool write_png(const SDL_Surface *surface, te_output *output, te_error *error) {
  SDL_Surface *packed = SDL_ConvertSurfaceFormat((SDL_Surface *)surface, SDL_PIXELFORMAT_RGB24, 0);
  if (!packed) return TE_FAIL(error, "%s: %s", output->path, SDL_GetError());
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)packed->w,
                     .height = (png_uint_32)packed->h,
                     .format = PNG_FORMAT_RGB};
  const bool written =
      png_image_write_to_stdio(&image, output->stream, 0, packed->pixels, packed->pitch, NULL);
  SDL_FreeSurface(packed);
  /* A failed write is left for te_output_commit, which knows the cause. */
  return written || ferror(output->stream) || TE_FAIL(error, "%s: %s", output->path, image.message);
}

bool te_canvas_save(const te_canvas *canvas, const char *path, te_error *error) {
  te_output output;
  if (!te_output_open(&output, path, error)) return false;
  if (write_png(canvas->surface, &output, error)) return te_output_commit(&output, error);
  te_output_discard(&output);
  return false;
}

te_colour te_mix(te_colour from, te_colour to, double share) {
  te_colour mixed = 0;
  for (uint32_t shift = 0; shift < 24; shift += 8) {
    const double start = from >> shift & 0xFF, end = to >> shift & 0xFF;
    mixed |= (te_colour)lrint(start + (end - start) * share) << shift;
  }
  return mixed;
}

void te_clear(te_canvas *canvas, te_colour colour) {
  SDL_FillRect(canvas->surface, NULL, colour);
}

static SDL_Rect pixels_of(const te_canvas *canvas, te_box box) {
  const int x = (int)lrint(canvas->left + box.x * canvas->scale);
  const int y = (int)lrint(canvas->top + box.y * canvas->scale);
  return (SDL_Rect){x, y, (int)lrint(canvas->left + (box.x + box.width) * canvas->scale) - x,
                    (int)lrint(canvas->top + (box.y + box.height) * canvas->scale) - y};
}

void te_fill(te_canvas *canvas, te_box box, te_colour colour) {
  const SDL_Rect pixels = pixels_of(canvas, box);
  SDL_FillRect(canvas->surface, &pixels, colour);
}

void te_fill_cell(te_canvas *canvas, te_box box, te_colour colour) {
  SDL_Rect pixels = pixels_of(canvas, box);
  if (fmin(box.width, box.height) * canvas->scale >= 5.5) {
    pixels.w--;
    pixels.h--;
  }
  SDL_FillRect(canvas->surface, &pixels, colour);
}

static void blend(te_canvas *canvas, int x, int y, te_colour colour, double cover) {
  const SDL_Surface *surface = canvas->surface;
  if (cover <= 0 || x < 0 || y < 0 || x >= surface->w || y >= surface->h) return;
  uint32_t *pixel = (uint32_t *)surface->pixels + (size_t)y * (size_t)(surface->pitch / 4) + x;
  *pixel = cover >= 1 ? colour : te_mix(*pixel, colour, cover);
}

void te_hatch(te_canvas *canvas, te_box box, te_colour colour) {
  const SDL_Rect pixels = pixels_of(canvas, box);
  const int period = (int)ceil(7 * canvas->scale);
  for (int y = pixels.y; y < pixels.y + pixels.h; y++)
    for (int x = pixels.x; x < pixels.x + pixels.w; x++)
      if ((x + y) % period < canvas->scale * 1.5) blend(canvas, x, y, colour, 1);
}

/* Covers the pixels that lie no deeper than `thickness` inside a rounded box. */
static void shade_rounded(te_canvas *canvas, te_box box, double radius, double thickness, te_colour colour) {
  const SDL_Rect pixels = pixels_of(canvas, box);
  const double half_width = pixels.w / 2.0, half_height = pixels.h / 2.0;
  radius = fmin(radius * canvas->scale, fmin(half_width, half_height));
  thickness *= canvas->scale;
  const int rim = (int)ceil(isinf(thickness) ? radius : fmax(radius, thickness));
  for (int y = 0; y < pixels.h; y++)
    for (int x = 0; x < pixels.w; x++) {
      if (x == rim && y >= rim && y < pixels.h - rim && pixels.w > 2 * rim) {
        if (isinf(thickness))
          SDL_FillRect(canvas->surface, &(SDL_Rect){pixels.x + x, pixels.y + y, pixels.w - 2 * rim, 1},
                       colour);
        x = pixels.w - rim - 1;
        continue;
      }
      const double across = fabs(x + 0.5 - half_width) - half_width + radius;
      const double down = fabs(y + 0.5 - half_height) - half_height + radius;
      const double depth = radius - (across > 0 && down > 0 ? hypot(across, down) : fmax(across, down));
      blend(canvas, pixels.x + x, pixels.y + y, colour, fmin(depth, thickness - depth) + 0.5);
    }
}

void te_fill_rounded(te_canvas *canvas, te_box box, double radius, te_colour colour) {
  shade_rounded(canvas, box, radius, INFINITY, colour);
}

void te_outline(te_canvas *canvas, te_box box, double radius, double thickness, te_colour colour) {
  shade_rounded(canvas, box, radius, thickness, colour);
}

void te_line(te_canvas *canvas, double x0, double y0, double x1, double y1, double thickness,
             te_colour colour) {
  const te_box bounds = {fmin(x0, x1), fmin(y0, y1), fabs(x1 - x0), fabs(y1 - y0)};
  const SDL_Rect pixels = pixels_of(canvas, te_box_inset(bounds, -thickness - 1));
  const double dx = x1 - x0, dy = y1 - y0, length_squared = fmax(dx * dx + dy * dy, 1e-9);
  for (int y = pixels.y; y < pixels.y + pixels.h; y++)
    for (int x = pixels.x; x < pixels.x + pixels.w; x++) {
      const double px = (x + 0.5 - canvas->left) / canvas->scale - x0;
      const double py = (y + 0.5 - canvas->top) / canvas->scale - y0;
      const double along = fmin(fmax((px * dx + py * dy) / length_squared, 0), 1);
      const double away = hypot(px - along * dx, py - along * dy);
      blend(canvas, x, y, colour, (thickness / 2 - away) * canvas->scale + 0.5);
    }
}
