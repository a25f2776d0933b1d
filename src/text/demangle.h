/* C++ symbols as the source spells them. */
#ifndef TE_TEXT_DEMANGLE_H
#define TE_TEXT_DEMANGLE_H

/* The qualified name without parameters, which the caller frees. NULL if `symbol` is not a C++ symbol, or
 * the C++ library is not installed. */
char *te_demangle_cxx(const char *symbol);

/* A name for a kernel that fits on a line. SYCL names a kernel after a type, in hundreds of characters. The
 * caller frees it. NULL when out of memory. */
char *te_kernel_title(const char *symbol);

#endif
