/* C++ symbols as the source spells them. */
#ifndef TE_EXEC_PARENT_DEMANGLE_H
#define TE_EXEC_PARENT_DEMANGLE_H

/* The function's qualified name without its parameters, to be freed. NULL if the symbol is not a C++ one, or
 * if no C++ library is installed. */
char *te_demangle_cxx(const char *symbol);

#endif
