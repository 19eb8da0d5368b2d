/* A bar on the terminal's last line while many cases are timed. Elsewhere each case gets a plain line. */
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 20, RECENT = 8 };

static char bar[128];
static double started[RECENT + 1]; /* of the last cases, by their number */

static bool is_terminal(void)
{
	const char *term = getenv("TERM");

	return isatty(STDERR_FILENO) && (term == NULL || strcmp(term, "dumb") != 0);
}

void cli_progress_hide(void)
{
	if (bar[0] != '\0')
		fputs("\r\033[K", stderr);
}

void cli_progress_show(void)
{
	struct winsize size = {0};

	/* A line that wraps could not be taken back. */
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	fprintf(stderr, "%.*s", size.ws_col > 0 ? size.ws_col - 1 : 79, bar);
}

/* From the last few cases, since the first ones include a build or were done before. */
static void estimate(char *out, size_t size, size_t done, size_t total)
{
	size_t recent = done < RECENT ? done : RECENT;
	struct timespec now;
	double left;

	clock_gettime(CLOCK_MONOTONIC, &now);
	started[done % (RECENT + 1)] = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
	out[0] = '\0';
	if (recent == 0)
		return;
	left = (started[done % (RECENT + 1)] - started[(done - recent) % (RECENT + 1)]) / (double)recent *
	       (double)(total - done);
	snprintf(out, size, ", about %.0f %s left",
	         left < 120    ? left
	         : left < 7200 ? left / 60
	                       : left / 3600,
	         left < 120    ? "s"
	         : left < 7200 ? "min"
	                       : "h");
}

void cli_progress(size_t done, size_t total, const char *name, void *context)
{
	char left[48], filled[BAR_WIDTH + 1] = "";

	(void)context;
	cli_progress_hide();
	bar[0] = '\0';
	if (name == NULL)
		return;
	if (!is_terminal()) {
		cli_say("case %zu of %zu", done + 1, total);
		return;
	}
	estimate(left, sizeof left, done, total);
	memset(filled, '#', done * BAR_WIDTH / total);
	snprintf(bar, sizeof bar, "[%-*s] %zu of %zu done%s", BAR_WIDTH, filled, done, total, left);
	cli_progress_show();
}
