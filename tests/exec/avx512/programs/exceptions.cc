// Throws through frames that hold live vectors. Exits with 0 if every destructor ran and every sum is right.
#include <cstdint>
#include <immintrin.h>
#include <stdexcept>

namespace {
int64_t destroyed;

struct Counted {
  __m512i value;
  ~Counted() {
    destroyed += _mm512_reduce_add_epi64(value);
  }
};

__attribute__((noinline)) __m512i descend(__m512i value, int32_t depth) {
  const Counted counted{value};
  if (depth == 0) throw std::runtime_error("bottom");
  return descend(value + 1, depth - 1) * 2;
}
} // namespace

int main(int argc, char **) {
  __m512i total = _mm512_setzero_si512();
  for (int32_t round = 0; round < 20; round++) {
    try {
      total = descend(_mm512_set1_epi64(argc), 3);
    } catch (const std::runtime_error &) {
      total += _mm512_setr_epi64(1, 2, 3, 4, 5, 6, 7, 8);
    }
  }
  return destroyed == 20 * 8 * (1 + 2 + 3 + 4) && _mm512_reduce_add_epi64(total) == 20 * 36 ? 0 : 1;
}
