/* Tells from a program's file whether the dynamic linker will load the runtime into it. */
#ifndef TE_EXEC_SHARED_PROGRAM_H
#define TE_EXEC_SHARED_PROGRAM_H

typedef enum te_program_kind {
  TE_PROGRAM_USABLE, /* or not understood, which execve is left to judge */
  TE_PROGRAM_STATIC,
  TE_PROGRAM_PRIVILEGED, /* setuid, setgid or with file capabilities */
  TE_PROGRAM_FOREIGN     /* not for x86-64 */
} te_program_kind;

/* A script is judged by its interpreter. It neither allocates nor sets errno. */
te_program_kind te_inspect_program(const char *path);

#endif
