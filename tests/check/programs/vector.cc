// Stores a whole tile into a vector that has room for 15 rows.
#include "../mistakes/amx.h"
#include <vector>

#ifndef ALIGNMENT
#define ALIGNMENT 4
#endif

struct alignas(ALIGNMENT) row {
  float values[16];
};

int main() {
  if (!request_amx()) return 77;
  const tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
  std::vector<row> c(15);        /* allocated here */
  _tile_stored(0, c.data(), 64); /* finding: out-of-bounds */
  BARRIER(c.data());
  return 0;
}
