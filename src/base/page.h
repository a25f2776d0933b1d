/* The page of x86-64 and of traces. An AArch64 host's own may be larger. */
#ifndef TE_BASE_PAGE_H
#define TE_BASE_PAGE_H

enum { TE_PAGE_BYTES = 4096 };

#endif
