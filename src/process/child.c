#include "process/child.h"

#include "base/stream.h"
#include "process/descendants.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_START = 127, ANSWER_FD = 3, NEW_THREADS_MAX = 16384 };

void kb_child_close_from(int first)
{
#ifdef SYS_close_range
	if (syscall(SYS_close_range, first, ~0U, 0) == 0)
		return;
#endif
	for (long fd = first, end = sysconf(_SC_OPEN_MAX); fd < end && fd < 65536; fd++)
		close((int)fd);
}

static void lower_limit(int resource, rlim_t most)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) == 0 && most < limit.rlim_cur)
		setrlimit(resource, &(struct rlimit){most, most});
}

/* What the kernel can enforce between two looks at the limits. */
static void confine(const kb_limits *limits)
{
	int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	kb_buf load = {0};
	const char *threads;
	kb_error ignored;

	lower_limit(RLIMIT_FSIZE, limits->scratch_bytes);
	/* That limit counts all of the user's threads, which are at most those of the whole machine. */
	if (kb_file_read(&load, "/proc/loadavg", KB_CHUNK, &ignored) == KB_OK &&
	    (threads = strchr(kb_buf_text(&load), '/')) != NULL)
		lower_limit(RLIMIT_NPROC, strtoul(threads + 1, NULL, 10) + NEW_THREADS_MAX);
	kb_buf_dispose(&load);
	if (score >= 0)
		kb_fd_write(score, "1000", 4, &ignored);
}

static _Noreturn void start(const kb_command *command)
{
	sigset_t none;

	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* So that what a build makes does not depend on whose it is. */
	umask(022);
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	if (command->limits != NULL)
		confine(command->limits);
	if (command->function != NULL) {
		command->function(ANSWER_FD, command->context);
		_exit(0);
	}
	kb_child_close_from(command->converses ? ANSWER_FD + 1 : ANSWER_FD);
	environ = (char **)command->envp;
	if (command->folder == NULL || chdir(command->folder) == 0)
		execvp(command->argv[0], command->argv);
	dprintf(STDERR_FILENO, "error: cannot start %s: %s\n", command->argv[0], strerror(errno));
	_exit(CANNOT_START);
}

/* Returns the program's wait status, once it has ended or been killed. */
static int outlast(pid_t program)
{
	sigset_t awaited;
	int status;

	sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	sigaddset(&awaited, SIGTERM);
	for (;;) {
		pid_t ended = waitpid(-1, &status, WNOHANG);

		if (ended == program)
			return status;
		if (ended < 0)
			return W_EXITCODE(CANNOT_START, 0);
		if (ended == 0 && sigwaitinfo(&awaited, NULL) == SIGTERM) {
			kill(-program, SIGKILL);
			kill(program, SIGKILL);
		}
	}
}

void kb_child_keep(const kb_command *command, int out_fd, int log_fd, pid_t parent)
{
	int null_fd = open("/dev/null", O_RDONLY), status;
	pid_t program, ended;

	/* A session of its own has no terminal. */
	setsid();
	signal(SIGTERM, SIG_DFL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (getppid() != parent || dup2(null_fd, STDIN_FILENO) < 0 || dup2(log_fd, STDERR_FILENO) < 0 ||
	    dup2(command->split_stdout ? out_fd : log_fd, STDOUT_FILENO) < 0 || dup2(out_fd, ANSWER_FD) < 0)
		_exit(CANNOT_START);
	kb_child_close_from(ANSWER_FD + 1);
	if ((program = fork()) == 0)
		start(command);
	status = outlast(program);
	while ((ended = waitpid(-1, NULL, WNOHANG)) >= 0)
		if (ended == 0) {
			kb_descendants_signal(getpid(), SIGKILL);
			usleep(200);
		}
	_exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}
