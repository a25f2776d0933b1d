/* The exit statuses that `exec` has besides its program's, as env(1) uses them. */
#ifndef TE_EXEC_SHARED_STATUS_H
#define TE_EXEC_SHARED_STATUS_H

enum { TE_EXIT_EMULATOR = 125, TE_EXIT_CANNOT_RUN = 126, TE_EXIT_NOT_FOUND = 127 };

#endif
