/* A program to start, and its limits. */
#ifndef KB_PROCESS_COMMAND_H
#define KB_PROCESS_COMMAND_H

#include "process/limits.h"

typedef struct {
	char *const *argv; /* argv[0] is looked up on the PATH of `envp` */
	char *const *envp;
	const char *folder; /* NULL stays here */
	/* If set, the child calls this instead, with `out`'s descriptor. */
	void (*function)(int fd, const void *context);
	const void *context;
	bool split_stdout; /* keep standard output apart from the log */
	bool converses;    /* descriptor 3 is a socket: the program writes to `out` there, and reads kb_process_tell */
	bool cleans_up;    /* it runs even after kb_cancel */
	double timeout_s;
	const kb_limits *limits; /* NULL for a program that is not the bundle's */
} kb_command;

#endif
