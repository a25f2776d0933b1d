/* A library with tile code of its own. */
#ifndef MISTAKES_OTHER_LIBRARY_H
#define MISTAKES_OTHER_LIBRARY_H

#include <stdbool.h>

void other_library_run(bool release);

#endif
