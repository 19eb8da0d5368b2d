#include "process/memory.h"

#include "base/file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number after `key` in a file of the kernel's, or NaN. */
static double read_number(const char *path, const char *key)
{
	kb_buf text = {0};
	kb_error ignored;
	const char *found;
	double value = NAN;

	kb_file_read(&text, path, KB_MIB, &ignored);
	if ((found = strstr(kb_buf_text(&text), key)) != NULL && strpbrk(found, "0123456789") != NULL)
		value = (double)strtoull(found + strlen(key), NULL, 10);
	kb_buf_dispose(&text);
	return value;
}

/* The least limit of a control group and those above it. `controller` finds the group's line among `groups`. */
static double group_limit(const char *groups, const char *controller, const char *mount, const char *file)
{
	const char *line = strstr(groups, controller);
	char group[PATH_MAX], path[2 * PATH_MAX], *slash;
	double least = NAN;

	if (line == NULL)
		return NAN;
	line += strlen(controller);
	snprintf(group, sizeof group, "%.*s/", (int)strcspn(line, "\n"), line);
	while ((slash = strrchr(group, '/')) != NULL) {
		*slash = '\0';
		snprintf(path, sizeof path, "%s%s/%s", mount, group, file);
		least = fmin(least, read_number(path, ""));
	}
	return least;
}

double kb_memory_spare_bytes(void)
{
	double spare = 1024 * fmax(read_number("/proc/meminfo", "MemAvailable:"), 0);
	kb_buf groups = {0};
	kb_error ignored;

	kb_file_read(&groups, "/proc/self/cgroup", KB_MIB, &ignored);
	spare = fmin(spare, group_limit(kb_buf_text(&groups), "0::", "/sys/fs/cgroup", "memory.max"));
	spare = fmin(spare,
	             group_limit(kb_buf_text(&groups), ":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"));
	kb_buf_dispose(&groups);
	return spare;
}

double kb_memory_unowned_bytes(void)
{
	static const char path[] = "/proc/meminfo";
	double kib = read_number(path, "\nShmem:") + read_number(path, "SUnreclaim:") +
	             read_number(path, "SwapTotal:") - read_number(path, "SwapFree:");

	return isnan(kib) ? INFINITY : 1024 * kib;
}

double kb_memory_kill_count(void)
{
	return read_number("/proc/vmstat", "\noom_kill ");
}
