/* Child processes that have no terminal, a time limit, and do not outlive the call. */
#ifndef KB_PROCESS_PROCESS_H
#define KB_PROCESS_PROCESS_H

#include "process/command.h"

#define KB_LOG_MAX KB_MIB

/* Starts as {0}. */
typedef struct {
	int code; /* the exit status, or 128 and the signal */
	bool timed_out;
	bool ran_out_of_memory; /* it was killed, at a time when Linux killed for want of memory */
	double elapsed_s;
	kb_buf out;
	kb_buf log; /* over KB_LOG_MAX, the middle is dropped */
	bool is_log_cut;
} kb_exit;

/* KB_OK however the child ended, unless it went over a limit. A program that cannot be started exits with 127. */
kb_status kb_process_run(kb_exit *out, const kb_command *command, kb_error *err);

/* The same in parts, so that several can run at once. */
typedef struct {
	kb_exit exit; /* so far */
	pid_t keeper; /* 0 unless it has been started and not finished */
	int fds[2];   /* of `out` and `log` */
	bool is_open[2];
	bool cleans_up;
	double timeout_s;
	double started, next_look; /* the clock starts anew with kb_process_resume */
	uint64_t printed_bytes;
	double earlier_kills; /* kb_memory_kill_count at its start */
	kb_watch watch;
} kb_process;

#define KB_PROCESSES_MAX 32

/* Whatever has been started must be finished. Of `command`, only its limits need to last. */
kb_status kb_process_start(kb_process *out, const kb_command *command, kb_error *err);
/* Wait up to a tenth of a second for any of at most KB_PROCESSES_MAX to print or end. */
void kb_process_listen(kb_process *const *processes, size_t count);
/* Hold it against its limits. A caller alternates the two while it is running. */
kb_status kb_process_check(kb_process *process, kb_error *err);
/* Both of those, for one alone. */
kb_status kb_process_advance(kb_process *process, kb_error *err);
/* False once it has ended or timed out. */
bool kb_process_is_running(const kb_process *process);
/* Stop it and all that it started, so that they take no processor time. */
void kb_process_pause(kb_process *process);
void kb_process_resume(kb_process *process);
void kb_process_tell(const kb_process *process, char byte);
/* Kill what is left of it, and hand over its ending. `rc` is the outcome so far, and a failure there is passed on. */
kb_status kb_process_finish(kb_exit *out, kb_process *process, kb_status rc, kb_error *err);
/* Finish it once it no longer runs. */
kb_status kb_process_await(kb_exit *out, kb_process *process, kb_error *err);

bool kb_exit_is_success(const kb_exit *ending);
/* Say how it ended, with the line of its log that tells most. */
void kb_exit_explain(kb_buf *out, const kb_exit *ending, double timeout_s);
void kb_exit_dispose(kb_exit *ending);

/* Like fork, but the child starts with all signals blocked. */
pid_t kb_process_fork(void);

double kb_clock_s(void); /* monotonic */

/* Look for a program on this process's PATH. */
bool kb_program_find(char out[PATH_MAX], const char *name);
/* The same, or else the copy that the binary download brings for machines that have none. */
bool kb_companion_find(char out[PATH_MAX], const char *name);

#endif
