/* Finds the system's fonts, and writes text with them. */
#include "view/fonts.h"
#include "text/print.h"
#include <glob.h>
#include <math.h>
#include <stdarg.h>

enum { TEXT_SIZE = 1024 };

typedef enum face { SANS, SANS_BOLD, MONO, MONO_BOLD, FACE_COUNT } face;

static const struct {
  face face;
  double size;
} STYLES[TE_FONT_COUNT] = {
    [TE_FONT_SMALL] = {SANS, 12},      [TE_FONT_BODY] = {SANS, 14}, [TE_FONT_STRONG] = {SANS_BOLD, 14},
    [TE_FONT_TITLE] = {SANS_BOLD, 24}, [TE_FONT_CODE] = {MONO, 13}, [TE_FONT_CODE_LARGE] = {MONO_BOLD, 23}};

static const char *const FILES[FACE_COUNT] = {
    [SANS] = "DejaVuSans,LiberationSans-Regular,NotoSans-Regular,Arial",
    [SANS_BOLD] = "DejaVuSans-Bold,LiberationSans-Bold,NotoSans-Bold,Arial Bold",
    [MONO] = "DejaVuSansMono,LiberationMono-Regular,NotoSansMono-Regular,Andale Mono",
    [MONO_BOLD] = "DejaVuSansMono-Bold,LiberationMono-Bold,NotoSansMono-Bold,Andale Mono"};

static TTF_Font *open_face(face wanted, int size) {
  char pattern[512];
  snprintf(pattern, sizeof pattern,
           "{/usr/share/fonts,/usr/local/share/fonts,~/.local/share/fonts,/System/Library/Fonts}{,/*,/*/*}/"
           "{%s}.ttf",
           FILES[wanted]);
  glob_t found;
  TTF_Font *font = NULL;
  if (glob(pattern, GLOB_BRACE | GLOB_TILDE, NULL, &found) != 0) return NULL;
  for (size_t i = 0; i < found.gl_pathc && !font; i++) font = TTF_OpenFont(found.gl_pathv[i], size);
  globfree(&found);
  return font;
}

bool te_open_fonts(te_canvas *canvas, const char *file, te_error *error) {
  for (uint32_t i = 0; i < TE_FONT_COUNT; i++) {
    const int size = (int)fmax(4, round(STYLES[i].size * canvas->scale));
    TTF_Font *font = file ? TTF_OpenFont(file, size) : open_face(STYLES[i].face, size);
    if (!font && file) return TE_FAIL(error, "%s: cannot be read as a font: %s", file, TTF_GetError());
    if (!font) font = open_face(SANS, size);
    if (!font)
      return TE_FAIL(error, "tileemu view: found no font; install one (Debian: fonts-dejavu-core) or name a "
                            "TrueType file with --font");
    TTF_SetFontHinting(font, TTF_HINTING_LIGHT_SUBPIXEL);
    canvas->fonts[i] = font;
  }
  return true;
}

/* Names come from the trace, and SDL_ttf wants valid UTF-8. */
__attribute__((format(printf, 2, 0))) static void format_safely(char out[TEXT_SIZE], const char *format,
                                                                va_list arguments) {
  char raw[TEXT_SIZE / 2];
  vsnprintf(raw, sizeof raw, format, arguments);
  memset(out, 0, TEXT_SIZE);
  FILE *stream = fmemopen(out, TEXT_SIZE - 8, "w");
  if (!stream) return;
  te_print_safe(stream, raw);
  fclose(stream);
}

static double width_of(const te_canvas *canvas, te_font font, const char *text) {
  int width = 0;
  TTF_SizeUTF8(canvas->fonts[font], text, &width, NULL);
  return width / canvas->scale;
}

/* The bytes of `text` that fit in a width. */
static size_t fitting(const te_canvas *canvas, te_font font, const char *text, double room) {
  int characters = 0;
  if (room >= 1) TTF_MeasureUTF8(canvas->fonts[font], text, (int)(room * canvas->scale), NULL, &characters);
  size_t length = 0;
  for (; text[length] && characters; characters--)
    for (length++; (text[length] & 0xC0) == 0x80;) length++;
  return length;
}

static void put_text(te_pen *pen, te_font font, te_colour colour, char text[TEXT_SIZE]) {
  static const char ELLIPSIS[] = "…";
  const te_canvas *canvas = pen->canvas;
  const double room = pen->right - pen->x;
  if (width_of(canvas, font, text) > room + 1) {
    const size_t kept = fitting(canvas, font, text, room - width_of(canvas, font, ELLIPSIS));
    memcpy(text + kept, ELLIPSIS, sizeof ELLIPSIS);
    if (!kept) return;
  }
  const SDL_Color ink = {colour >> 16 & 0xFF, colour >> 8 & 0xFF, colour & 0xFF, 0xFF};
  SDL_Surface *glyphs = *text ? TTF_RenderUTF8_Blended(canvas->fonts[font], text, ink) : NULL;
  if (!glyphs) return;
  SDL_Rect at = {(int)lrint(canvas->left + pen->x * canvas->scale),
                 (int)lrint(canvas->top + pen->y * canvas->scale - glyphs->h / 2.0), 0, 0};
  SDL_BlitSurface(glyphs, NULL, canvas->surface, &at);
  pen->x += glyphs->w / canvas->scale;
  SDL_FreeSurface(glyphs);
}

void te_write(te_pen *pen, te_font font, te_colour colour, const char *format, ...) {
  char text[TEXT_SIZE];
  va_list arguments;
  va_start(arguments, format);
  format_safely(text, format, arguments);
  va_end(arguments);
  put_text(pen, font, colour, text);
}

void te_write_right(te_pen *pen, te_font font, te_colour colour, const char *format, ...) {
  char text[TEXT_SIZE];
  va_list arguments;
  va_start(arguments, format);
  format_safely(text, format, arguments);
  va_end(arguments);
  te_pen own = {pen->canvas, fmax(pen->x, pen->right - width_of(pen->canvas, font, text)), pen->y,
                pen->right};
  pen->right = own.x;
  put_text(&own, font, colour, text);
}

bool te_text_fits(const te_pen *pen, te_font font, const char *text) {
  return !text[fitting(pen->canvas, font, text, pen->right - pen->x)];
}

const char *te_write_words(te_pen *pen, te_font font, te_colour colour, const char *text) {
  size_t length = fitting(pen->canvas, font, text, pen->right - pen->x);
  while (length && text[length] && text[length] != ' ') length--;
  if (!length) length = strlen(text);
  te_write(pen, font, colour, "%.*s", (int)length, text);
  return text + length + strspn(text + length, " ");
}
