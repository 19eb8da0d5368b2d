/* A bar on the terminal's last line during long work. Elsewhere each case that is timed gets a plain line. */
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 20, RECENT = 8 };

static char bar[128];
static bool is_metering;
static double started[RECENT + 1]; /* of the last cases, by their number */

bool cli_is_terminal(void)
{
	const char *term = getenv("TERM");

	return isatty(STDERR_FILENO) && (term == NULL || strcmp(term, "dumb") != 0);
}

void cli_progress_hide(void)
{
	if (bar[0] != '\0' || is_metering)
		fputs("\r\033[K", stderr);
	is_metering = false;
}

/* Several threads call this, so it takes stdout's lock, as all code that prints while they run must. */
static void meter(uint64_t bytes, void *context)
{
	(void)context;
	flockfile(stdout);
	if (bar[0] == '\0')
		cli_progress_hide();
	if (bar[0] == '\0' && (is_metering = bytes > 0))
		fprintf(stderr, "%.2f GiB read", (double)bytes / (1 << 30));
	funlockfile(stdout);
}

void cli_meter_start(void)
{
	if (cli_is_terminal())
		kb_meter_set(meter, NULL);
}

void cli_progress_show(void)
{
	struct winsize size = {0};

	/* Cut the bar to the terminal's width, because a line that wraps cannot be erased. */
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	fprintf(stderr, "%.*s", size.ws_col > 0 ? size.ws_col - 1 : 79, bar);
}

/* Estimate the time left from the last few cases, since the first ones include a build or were already done. */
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
	if (!cli_is_terminal()) {
		cli_say("case %zu of %zu", done + 1, total);
		return;
	}
	estimate(left, sizeof left, done, total);
	memset(filled, '#', done * BAR_WIDTH / total);
	snprintf(bar, sizeof bar, "[%-*s] %zu of %zu done%s", BAR_WIDTH, filled, done, total, left);
	cli_progress_show();
}
