#include "run/process.h"

#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { OUT, LOG, TICK_MS = 100 };

static void close_from(int first)
{
#ifdef SYS_close_range
	if (syscall(SYS_close_range, first, ~0U, 0) == 0)
		return;
#endif
	for (long fd = first, end = sysconf(_SC_OPEN_MAX); fd < end && fd < 65536; fd++)
		close((int)fd);
}

static _Noreturn void run_child(const kb_command *command, int out_fd, int log_fd, pid_t parent)
{
	int null_fd = open("/dev/null", O_RDONLY);

	/* A session of its own has no terminal, and can be ended as one group. */
	setsid();
	/* So that what a build makes does not depend on whose it is. */
	umask(022);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	if (getppid() != parent || dup2(null_fd, STDIN_FILENO) < 0 || dup2(log_fd, STDERR_FILENO) < 0 ||
	    dup2(command->split_stdout ? out_fd : log_fd, STDOUT_FILENO) < 0)
		_exit(127);
	if (command->function != NULL) {
		command->function(out_fd);
		_exit(0);
	}
	close_from(STDERR_FILENO + 1);
	environ = (char **)command->envp;
	if (command->folder == NULL || chdir(command->folder) == 0)
		execvp(command->argv[0], command->argv);
	dprintf(STDERR_FILENO, "error: cannot start %s: %s\n", command->argv[0], strerror(errno));
	_exit(127);
}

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

/* Read what is waiting. A pipe that has ended gets the descriptor -1. */
static void drain(kb_exit *out, struct pollfd pipes[2], int wait_ms)
{
	char chunk[KB_CHUNK];

	if (poll(pipes, 2, wait_ms) <= 0)
		return;
	for (int i = OUT; i <= LOG; i++) {
		ssize_t len = pipes[i].revents != 0 ? read(pipes[i].fd, chunk, sizeof chunk) : -1;

		if (len > 0)
			kb_buf_add(i == OUT ? &out->out : &out->log, chunk, (size_t)len);
		else if (len == 0)
			pipes[i].fd = -1;
	}
	trim_log(&out->log);
}

/* The child is left unreaped, so that its id cannot pass to another process before its group is killed. */
static bool has_ended(pid_t child)
{
	siginfo_t info = {0};

	return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

static kb_status supervise(kb_exit *out, pid_t child, struct pollfd pipes[2], double timeout_s, kb_error *err)
{
	double deadline = kb_clock_s() + timeout_s;
	kb_status rc;
	int status;

	while ((rc = kb_cancel_check(err)) == KB_OK && !has_ended(child) && out->out.len <= KB_STDOUT_MAX) {
		if (kb_clock_s() > deadline) {
			out->timed_out = true;
			break;
		}
		drain(out, pipes, pipes[LOG].fd >= 0 ? TICK_MS : 1);
	}
	kill(child, SIGKILL);
	kill(-child, SIGKILL);
	while (waitpid(child, &status, 0) < 0)
		if (errno != EINTR)
			return kb_fail_errno(err, "waitpid");
	/* The pipes close once the last descendant is gone. Without the sandbox one may have left the group. */
	for (int i = 0; i < 64 && (pipes[OUT].fd >= 0 || pipes[LOG].fd >= 0); i++)
		drain(out, pipes, 20);
	out->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	out->code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
	KB_PASS(rc);
	if (out->out.len > KB_STDOUT_MAX)
		return kb_fail(err, KB_ELIMIT, "printed more than the limit of %zu MiB", KB_STDOUT_MAX / KB_MIB);
	KB_PASS(kb_buf_check(&out->log, err));
	return kb_buf_check(&out->out, err);
}

kb_status kb_process_run(kb_exit *out, const kb_command *command, kb_error *err)
{
	int out_pipe[2] = {-1, -1}, log_pipe[2] = {-1, -1};
	pid_t parent = getpid(), child = -1;
	kb_status rc = KB_OK;

	if (pipe2(out_pipe, O_CLOEXEC) != 0 || pipe2(log_pipe, O_CLOEXEC) != 0 || (child = fork()) < 0)
		rc = kb_fail_errno(err, "cannot start a process");
	if (child == 0)
		run_child(command, out_pipe[1], log_pipe[1], parent);
	rc = kb_file_close(out_pipe[1], kb_file_close(log_pipe[1], rc, err), err);
	if (child > 0)
		rc = supervise(out, child, (struct pollfd[]){{out_pipe[0], POLLIN, 0}, {log_pipe[0], POLLIN, 0}},
		               command->timeout_s, err);
	return kb_file_close(out_pipe[0], kb_file_close(log_pipe[0], rc, err), err);
}

bool kb_exit_is_success(const kb_exit *ending)
{
	return !ending->timed_out && ending->signal == 0 && ending->code == 0;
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
	/* bubblewrap reports a signal as a shell does. */
	int signal = ending->code > 128 && ending->code <= 128 + SIGSYS ? ending->code - 128 : ending->signal;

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
