/* Uses of the drop-in header, one for each argument. It compiles as C and as C++. */
#include <tileemu/amxintrin.h>

static int8_t a[2][4] = {{1, 2, 3, 4}, {-1, -2, -3, -4}}, b[8] = {1, 1, 1, 1, -1, 0, 0, 0};

static void configure(void) {
  uint8_t config[64] = {1};
  config[48] = config[49] = 2;
  config[50] = 1;
  config[16] = config[20] = 8;
  config[18] = 4;
  _tile_loadconfig(config);
}

static int holds(int32_t c[2][2], int32_t c00, int32_t c01, int32_t c10, int32_t c11) {
  return c[0][0] == c00 && c[0][1] == c01 && c[1][0] == c10 && c[1][1] == c11;
}

static void *multiply(void *c) {
  configure();
  _tile_loadd(1, a, 4);
  _tile_stream_loadd(2, b, 8);
  _tile_dpbsud(0, 1, 2);
  _tile_stored(0, c, 8);
  _tile_release();
  return NULL;
}

static int threads(void) {
  int32_t c[2][2][2];
  pthread_t thread;
  if (pthread_create(&thread, NULL, multiply, c[0]) != 0) return 0;
  multiply(c[1]);
  pthread_join(thread, NULL);
  return holds(c[0], 10, 255, -10, -255) && holds(c[1], 10, 255, -10, -255);
}

static int values(void) {
  int32_t c[2][2];
  __tile1024i sum = {2, 8, {0}}, left = {2, 4, {0}}, right = {1, 8, {0}};
  __tile_zero(&sum);
  __tile_loadd(&left, a, 4);
  __tile_loadd(&right, b, 8);
  __tile_dpbssd(&sum, left, right);
  __tile_dpbssd(&sum, left, right);
  __tile_stored(c, 8, sum);
  return holds(c, 20, -2, -20, 2);
}

static int row_move(void) {
  configure();
  _tile_loadd(1, a, 4);
  _tile_loadd(2, b, 8);
  _tile_dpbssd(0, 1, 2);
  return _tile_cvtrowd2ps(0, 1)[0] == -10.0F;
}

/* As a program asks Linux, with another call to show that the rest still reach the kernel. */
static int permission(void) {
  unsigned long features = 0;
  return syscall(SYS_arch_prctl, 0x1023, 18) == 0 && syscall(SYS_arch_prctl, 0x1022, &features) == 0 &&
         (features >> 17 & 3) == 3 && syscall(SYS_arch_prctl, 0x1023, 17) == -1 &&
         syscall(SYS_write, 1, "passed on", (size_t)6) == 6;
}

int main(int argc, char **argv) {
  const char *use = argc == 2 ? argv[1] : "";
  if (strcmp(use, "threads") == 0) return !threads();
  if (strcmp(use, "values") == 0) return !values();
  if (strcmp(use, "row_move") == 0) return !row_move();
  if (strcmp(use, "permission") == 0) return !permission();
  configure();
  if (strstr(use, "finding")) _tile_stored(0, b, 0); /* the finding */
  if (strstr(use, "fault")) _tile_dpbssd(0, 2, 1);   /* the fault */
  return 0;
}
