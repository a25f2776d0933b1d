// Functions that share a short name. Each zeroes a tile a different number of times.
#include <cstdint>

#define ZERO(times) asm volatile(".rept " #times "\ntilezero %%tmm0\n.endr" ::)

struct first {
  static void run() {
    ZERO(1);
  }
};

struct second {
  static void run() {
    ZERO(2);
  }
};

int main() {
  uint8_t config[64] = {1};
  config[16] = config[48] = 4;
  asm volatile("ldtilecfg %0" ::"m"(config));
  const auto three = [] { ZERO(3); };
  const auto four = [] { ZERO(4); };
  first::run();
  second::run();
  three();
  four();
  four();
}
