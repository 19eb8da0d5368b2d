#include "process/process.h"

#include "base/error.h"
#include "base/stream.h"
#include "base/text.h"
#include "process/child.h"
#include "process/descendants.h"
#include "process/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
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

static void take_output(kb_process *self, int stream)
{
	char chunk[KB_CHUNK];
	ssize_t len = read(self->fds[stream], chunk, sizeof chunk);

	if (len > 0) {
		kb_buf_add(stream == OUT ? &self->exit.out : &self->exit.log, chunk, (size_t)len);
		self->printed_bytes += (size_t)len;
	}
	/* A socket is reset if its other end closes with something unread. */
	if (len == 0 || (len < 0 && errno == ECONNRESET))
		self->is_open[stream] = false;
	self->exit.is_log_cut |= self->exit.log.len > KB_LOG_MAX;
	trim_log(&self->exit.log);
}

void kb_process_listen(kb_process *const *processes, size_t count)
{
	struct pollfd streams[2 * KB_PROCESSES_MAX];

	for (size_t i = 0; i < 2 * count; i++) {
		const kb_process *one = processes[i / 2];

		streams[i] = (struct pollfd){one->is_open[i % 2] ? one->fds[i % 2] : -1, POLLIN, 0};
	}
	if (poll(streams, 2 * count, TICK_MS) <= 0)
		return;
	for (size_t i = 0; i < 2 * count; i++)
		if (streams[i].revents != 0)
			take_output(processes[i / 2], (int)(i % 2));
}

/* The keeper holds both streams until the last of its processes is gone. */
static bool is_alive(const kb_process *self)
{
	return self->is_open[OUT] || self->is_open[LOG];
}

bool kb_process_is_running(const kb_process *process)
{
	return is_alive(process) && !process->exit.timed_out;
}

kb_status kb_process_check(kb_process *process, kb_error *err)
{
	double now = kb_clock_s();

	process->exit.elapsed_s = now - process->started;
	if (!process->cleans_up)
		KB_PASS(kb_cancel_check(err));
	KB_PASS(kb_limits_check_output(process->watch.limits, process->printed_bytes, err));
	if (!is_alive(process))
		return kb_watch_check(&process->watch, 0, err);
	process->exit.timed_out = process->exit.elapsed_s > process->timeout_s;
	if (process->exit.timed_out || now < process->next_look)
		return KB_OK;
	KB_PASS(kb_watch_check(&process->watch, process->keeper, err));
	process->next_look = now + fmin(fmax(TICK_MS / 1e3, WATCH_DUTY * (kb_clock_s() - now)), 2);
	return KB_OK;
}

void kb_process_pause(kb_process *process)
{
	kb_descendants_signal(process->keeper, SIGSTOP);
	process->watch.memory_bytes = kb_descendants_measure(process->keeper, false).memory_bytes;
}

static void start_clock(kb_process *self)
{
	self->started = kb_clock_s();
	self->next_look = self->started + TICK_MS / 1e3;
}

void kb_process_resume(kb_process *process)
{
	kb_descendants_signal(process->keeper, SIGCONT);
	start_clock(process);
}

/* One that has ended does not hear it, and kb_process_listen finds that out. */
void kb_process_tell(const kb_process *process, char byte)
{
	while (send(process->fds[OUT], &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 && errno == EINTR)
		continue;
}

static kb_status reap(kb_process *self, kb_error *err)
{
	double patience = kb_clock_s() + KILL_PATIENCE_S;
	int status;

	kill(self->keeper, SIGTERM);
	kill(self->keeper, SIGCONT);
	while (is_alive(self) && kb_clock_s() < patience)
		kb_process_listen(&self, 1);
	/* A process that is stuck in the driver outlives any signal. */
	if (is_alive(self))
		kill(self->keeper, SIGKILL);
	while (waitpid(self->keeper, &status, 0) < 0)
		if (errno != EINTR)
			return kb_fail_errno(err, "waitpid");
	self->exit.code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	self->exit.ran_out_of_memory = self->exit.code == 128 + SIGKILL && kb_memory_kill_count() > self->earlier_kills;
	KB_PASS(kb_buf_check(&self->exit.log, err));
	return kb_buf_check(&self->exit.out, err);
}

kb_status kb_process_finish(kb_exit *out, kb_process *process, kb_status rc, kb_error *err)
{
	kb_error unreaped;
	kb_status reaped = reap(process, &unreaped);

	if (rc == KB_OK && (rc = reaped) != KB_OK)
		*err = unreaped;
	rc = kb_file_close(process->fds[OUT], kb_file_close(process->fds[LOG], rc, err), err);
	*out = process->exit;
	*process = (kb_process){0};
	return rc;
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

kb_status kb_process_start(kb_process *out, const kb_command *command, kb_error *err)
{
	int out_ends[2] = {-1, -1}, log_ends[2] = {-1, -1};
	pid_t parent = getpid(), child = -1;
	kb_status rc = KB_OK;

	*out = (kb_process){
	        .cleans_up = command->cleans_up, .timeout_s = command->timeout_s, .watch.limits = command->limits};
	out->earlier_kills = kb_memory_kill_count();
	start_clock(out);
	if ((command->converses ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, out_ends)
	                        : pipe2(out_ends, O_CLOEXEC)) != 0 ||
	    pipe2(log_ends, O_CLOEXEC) != 0 || (child = kb_process_fork()) < 0)
		rc = kb_fail_errno(err, "cannot start a process");
	if (child == 0)
		kb_child_keep(command, out_ends[1], log_ends[1], parent);
	if (child < 0) {
		rc = kb_file_close(out_ends[1], kb_file_close(log_ends[1], rc, err), err);
		return kb_file_close(out_ends[0], kb_file_close(log_ends[0], rc, err), err);
	}
	close(out_ends[1]);
	close(log_ends[1]);
	out->keeper = child;
	out->fds[OUT] = out_ends[0];
	out->fds[LOG] = log_ends[0];
	out->is_open[OUT] = out->is_open[LOG] = true;
	return KB_OK;
}

kb_status kb_process_advance(kb_process *process, kb_error *err)
{
	kb_process_listen(&process, 1);
	return kb_process_check(process, err);
}

kb_status kb_process_await(kb_exit *out, kb_process *process, kb_error *err)
{
	kb_status rc = KB_OK;

	while (rc == KB_OK && kb_process_is_running(process))
		rc = kb_process_advance(process, err);
	return kb_process_finish(out, process, rc, err);
}

kb_status kb_process_run(kb_exit *out, const kb_command *command, kb_error *err)
{
	kb_process process;

	KB_PASS(kb_process_start(&process, command, err));
	return kb_process_await(out, &process, err);
}

bool kb_exit_is_success(const kb_exit *ending)
{
	return !ending->timed_out && ending->code == 0;
}

/* The first line that looks like an error, or else the last one. */
static const char *telling_line(const char *log)
{
	static const char *const marks[] = {"undefined reference", "cannot find", "error:",          "error ", "fatal",
	                                    "ld: cannot",          "CMake Error", "incorrect SHA256"};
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
	/* Such a line only says where, and the next says what. */
	if (kb_text_starts(line, "CMake Error") && len > 0 && line[len - 1] == ':' && line[len] == '\n') {
		line += len + strspn(line + len, "\n ");
		len = strcspn(line, "\n"), most = kb_text_prefix(line, 300);
		kb_buf_printf(out, " %.*s", (int)(len < most ? len : most), line);
	}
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

bool kb_companion_find(char out[PATH_MAX], const char *name)
{
	char program[PATH_MAX], folder[PATH_MAX];

	return kb_program_find(out, name) ||
	       (realpath("/proc/self/exe", program) != NULL &&
	        snprintf(out, PATH_MAX, "%s/lib/%s", kb_path_parent(folder, program), name) < PATH_MAX &&
	        access(out, X_OK) == 0);
}
