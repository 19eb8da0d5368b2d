#include "run/process.h"

#include "base/text.h"
#include "run/child.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { OUT, LOG, TICK_MS = 100, KILL_PATIENCE_S = 30 };

/* Looking at the limits may take one part in this many of a core. */
enum { WATCH_DUTY = 100 };

double kb_clock_s(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* A compiler's first complaint and a program's last words both matter. */
static void trim_log(kb_buf *log)
{
	static const char gap[] = "\n[...]\n";
	size_t head = KB_LOG_MAX / 2, tail = KB_LOG_MAX / 4;

	if (log->len <= KB_LOG_MAX)
		return;
	memcpy(log->data + head, gap, sizeof gap);
	memmove(log->data + head + strlen(gap), log->data + log->len - tail, tail);
	kb_buf_truncate(log, head + strlen(gap) + tail);
}

typedef struct {
	const kb_command *command;
	pid_t keeper;
	struct pollfd pipes[2]; /* one that has ended gets the descriptor -1 */
	uint64_t printed_bytes;
} supervisor;

static void drain(kb_exit *out, supervisor *self)
{
	char chunk[KB_CHUNK];

	if (poll(self->pipes, 2, TICK_MS) <= 0)
		return;
	for (int i = OUT; i <= LOG; i++) {
		ssize_t len = self->pipes[i].revents != 0 ? read(self->pipes[i].fd, chunk, sizeof chunk) : -1;

		if (len > 0) {
			kb_buf_add(i == OUT ? &out->out : &out->log, chunk, (size_t)len);
			self->printed_bytes += (size_t)len;
		} else if (len == 0) {
			self->pipes[i].fd = -1;
		}
	}
	trim_log(&out->log);
}

/* The keeper holds both pipes until the last of its processes is gone. */
static bool is_running(const supervisor *self)
{
	return self->pipes[OUT].fd >= 0 || self->pipes[LOG].fd >= 0;
}

static kb_status wait_within_limits(kb_exit *out, supervisor *self, double started, kb_error *err)
{
	kb_watch watch = {.limits = self->command->limits};
	double next_look = started + TICK_MS / 1e3;

	while (is_running(self)) {
		double now = kb_clock_s();

		if (!self->command->cleans_up)
			KB_PASS(kb_cancel_check(err));
		out->timed_out = now > started + self->command->timeout_s;
		if (out->timed_out)
			return KB_OK;
		if (now >= next_look) {
			KB_PASS(kb_watch_check(&watch, self->keeper, err));
			next_look = now + fmin(fmax(TICK_MS / 1e3, WATCH_DUTY * (kb_clock_s() - now)), 2);
		}
		drain(out, self);
		KB_PASS(kb_limits_check_output(self->command->limits, self->printed_bytes, err));
	}
	out->elapsed_s = kb_clock_s() - started;
	return kb_watch_check(&watch, 0, err);
}

static kb_status supervise(kb_exit *out, supervisor *self, double started, kb_error *err)
{
	kb_status rc = wait_within_limits(out, self, started, err);
	double patience = kb_clock_s() + KILL_PATIENCE_S;
	int status;

	kill(self->keeper, SIGTERM);
	kill(self->keeper, SIGCONT);
	while (is_running(self) && kb_clock_s() < patience)
		drain(out, self);
	/* A process that is stuck in the driver outlives any signal. */
	if (is_running(self))
		kill(self->keeper, SIGKILL);
	while (waitpid(self->keeper, &status, 0) < 0)
		if (errno != EINTR)
			return kb_fail_errno(err, "waitpid");
	out->code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	KB_PASS(rc);
	KB_PASS(kb_buf_check(&out->log, err));
	return kb_buf_check(&out->out, err);
}

pid_t kb_process_fork(void)
{
	sigset_t all, before;
	pid_t child;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if ((child = fork()) != 0)
		pthread_sigmask(SIG_SETMASK, &before, NULL);
	return child;
}

kb_status kb_process_run(kb_exit *out, const kb_command *command, kb_error *err)
{
	int out_pipe[2] = {-1, -1}, log_pipe[2] = {-1, -1};
	pid_t parent = getpid(), child = -1;
	double started = kb_clock_s();
	kb_status rc = KB_OK;

	if (pipe2(out_pipe, O_CLOEXEC) != 0 || pipe2(log_pipe, O_CLOEXEC) != 0 || (child = kb_process_fork()) < 0)
		rc = kb_fail_errno(err, "cannot start a process");
	if (child == 0)
		kb_child_keep(command, out_pipe[1], log_pipe[1], parent);
	rc = kb_file_close(out_pipe[1], kb_file_close(log_pipe[1], rc, err), err);
	if (child > 0)
		rc = supervise(out,
		               &(supervisor){command, child, {{out_pipe[0], POLLIN, 0}, {log_pipe[0], POLLIN, 0}}, 0},
		               started, err);
	return kb_file_close(out_pipe[0], kb_file_close(log_pipe[0], rc, err), err);
}

bool kb_exit_is_success(const kb_exit *ending)
{
	return !ending->timed_out && ending->code == 0;
}

/* The first line that looks like an error, or else the last one. */
static const char *telling_line(const char *log)
{
	static const char *const marks[] = {"undefined reference", "cannot find", "error:", "error ", "fatal"};
	const char *last = "";

	for (const char *line = log; *line != '\0'; line += strspn(line, "\n")) {
		size_t len = strcspn(line, "\n");

		for (size_t i = 0; i < KB_COUNT(marks); i++)
			if (memmem(line, len, marks[i], strlen(marks[i])) != NULL)
				return line;
		if (len > 0)
			last = line;
		line += len;
	}
	return last;
}

void kb_exit_explain(kb_buf *out, const kb_exit *ending, double timeout_s)
{
	const char *line = telling_line(kb_buf_text(&ending->log));
	size_t len = strcspn(line, "\n"), most = kb_text_prefix(line, 400);
	int signal = ending->code > 128 && ending->code <= 128 + SIGSYS ? ending->code - 128 : 0;

	if (ending->timed_out)
		kb_buf_printf(out, "timed out after %g s (--timeout, or the spec's \"timeout\")", timeout_s);
	else if (signal != 0)
		kb_buf_printf(out, "crashed with signal %d (%s)", signal, strsignal(signal));
	else
		kb_buf_printf(out, "exit status %d", ending->code);
	if (len > 0)
		kb_buf_printf(out, ": %.*s", (int)(len < most ? len : most), line);
}

void kb_exit_dispose(kb_exit *ending)
{
	kb_buf_dispose(&ending->out);
	kb_buf_dispose(&ending->log);
	*ending = (kb_exit){0};
}

bool kb_program_find(char out[PATH_MAX], const char *name)
{
	const char *folders = getenv("PATH");

	if (folders == NULL)
		folders = "/usr/bin:/bin";
	for (; *folders != '\0'; folders += strspn(folders, ":")) {
		size_t len = strcspn(folders, ":");

		snprintf(out, PATH_MAX, "%.*s/%s", (int)len, folders, name);
		if (folders[0] == '/' && access(out, X_OK) == 0 && !kb_path_is_folder(out))
			return true;
		folders += len;
	}
	return false;
}
