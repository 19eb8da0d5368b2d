/* Child processes that have no terminal, a time limit, and do not outlive the call. */
#ifndef KB_RUN_PROCESS_H
#define KB_RUN_PROCESS_H

#include "run/limits.h"

#define KB_LOG_MAX KB_MIB

typedef struct {
	char *const *argv; /* argv[0] is looked up on the PATH of `envp` */
	char *const *envp;
	const char *folder;       /* NULL stays here */
	void (*function)(int fd); /* if set, the child calls this instead, with `out`'s descriptor */
	bool split_stdout;        /* keep standard output apart from the log */
	bool cleans_up;           /* it runs even after kb_cancel */
	double timeout_s;
	const kb_limits *limits; /* NULL for a program that is not the bundle's */
} kb_command;

/* Starts as {0}. */
typedef struct {
	int code; /* the exit status, or 128 and the signal */
	bool timed_out;
	double elapsed_s;
	kb_buf out;
	kb_buf log; /* over KB_LOG_MAX, the middle is dropped */
} kb_exit;

/* KB_OK however the child ended, unless it went over a limit. A program that cannot be started exits with 127. */
kb_status kb_process_run(kb_exit *out, const kb_command *command, kb_error *err);
bool kb_exit_is_success(const kb_exit *ending);
/* Say how it ended, with the line of its log that tells most. */
void kb_exit_explain(kb_buf *out, const kb_exit *ending, double timeout_s);
void kb_exit_dispose(kb_exit *ending);

/* Like fork, but the child starts with all signals blocked. */
pid_t kb_process_fork(void);

double kb_clock_s(void); /* monotonic */

/* Look for a program on this process's PATH. */
bool kb_program_find(char out[PATH_MAX], const char *name);

#endif
