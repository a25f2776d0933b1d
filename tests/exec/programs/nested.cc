// Intrinsics in functions that the debug information nests within others. Each case ends in a fault.
#include <cstring>
#include <immintrin.h>

namespace kernels {
template <int N> struct block {
  __attribute__((noinline)) static void run(int (*)(char)) {
    _tile_release(); /* line: member */
    _tile_zero(0);
  }
};
} // namespace kernels

int main(int, char **argv) {
  const auto lambda = []() __attribute__((noinline)) {
    _tile_release(); /* line: lambda */
    _tile_zero(0);
  };
  if (std::strcmp(argv[1], "member") == 0) kernels::block<3>::run(nullptr);
  if (std::strcmp(argv[1], "lambda") == 0) lambda();
#pragma omp parallel num_threads(1)
  {
    _tile_release(); /* line: parallel */
    _tile_zero(0);
  }
}
