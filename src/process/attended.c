#include "process/attended.h"

#include "base/error.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

kb_status kb_process_attend(char *const *argv, kb_error *err)
{
	pid_t child;
	int status = posix_spawn(&child, argv[0], NULL, NULL, argv, environ);

	if (status != 0)
		return kb_fail(err, KB_ETOOL, "%s: %s", argv[0], strerror(status));
	while (waitpid(child, &status, 0) < 0) {
		if (errno != EINTR)
			return kb_fail_errno(err, "waitpid");
		if (kb_cancel_check(err) != KB_OK)
			kill(child, SIGTERM);
	}
	KB_PASS(kb_cancel_check(err));
	return status == 0 ? KB_OK : kb_fail(err, KB_ETOOL, "%s failed", argv[0]);
}
