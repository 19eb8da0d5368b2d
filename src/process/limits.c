#include "process/limits.h"

#include "base/error.h"
#include "base/text.h"
#include "process/descendants.h"
#include "process/memory.h"

#include <ctype.h>
#include <errno.h>
#include <fts.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Of the memory and of the free disk space, by default. */
#define SHARE 0.8
#define SCRATCH_DEFAULT (64.0 * 1024 * KB_MIB)
#define SIZE_MAX_BYTES 0x1p60

enum { FILE_BYTES_MIN = 4096 };

static const char units[] = "KMGT";

static kb_status parse_size(uint64_t *out, const char *text, const char *option, double fallback, kb_error *err)
{
	const char *rest, *unit;
	double bytes;

	if (text == NULL) {
		*out = (uint64_t)fallback;
		return KB_OK;
	}
	rest = kb_decimal_parse(&bytes, text);
	unit = *rest != '\0' ? strchr(units, toupper((unsigned char)*rest)) : NULL;
	if (unit != NULL)
		bytes *= pow(1024, (double)(unit - units) + 1);
	if (unit == NULL || (rest[1] != '\0' && strcasecmp(rest + 1, "B") != 0 && strcasecmp(rest + 1, "iB") != 0) ||
	    bytes < 1 || bytes > SIZE_MAX_BYTES)
		return kb_fail(err, KB_EINPUT, "--%s %s: expected a size with K, M, G or T, such as 16G", option, text);
	*out = (uint64_t)bytes;
	return KB_OK;
}

static char *format_size(char out[32], double bytes)
{
	size_t unit = 0;

	for (bytes /= 1024; bytes >= 1024 && units[unit + 1] != '\0'; unit++)
		bytes /= 1024;
	kb_format(out, 32, "%.4g %ciB", bytes, units[unit]);
	return out;
}

static uint64_t free_space(const char *folder)
{
	struct statvfs disk;

	return statvfs(folder, &disk) == 0 && disk.f_blocks > 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : UINT64_MAX;
}

kb_status kb_limits_read(kb_limits *out, kb_limit_options options, const char *folder, kb_error *err)
{
	double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);

	out->folder = folder;
	KB_PASS(parse_size(&out->memory_bytes, options.memory, "max-memory", SHARE * memory, err));
	KB_PASS(parse_size(&out->output_bytes, options.output, "max-output", KB_OUTPUT_DEFAULT, err));
	return parse_size(&out->scratch_bytes, options.scratch, "max-scratch",
	                  fmin(SHARE * (double)free_space(folder), SCRATCH_DEFAULT), err);
}

static kb_status refuse(const char *what, uint64_t limit, const char *option, kb_error *err)
{
	char size[32];

	return kb_fail(err, KB_ELIMIT, "%s than the limit of %s; --%s changes it", what,
	               format_size(size, (double)limit), option);
}

kb_status kb_limits_check_room(const kb_limits *limits, double bytes, const char *what, kb_error *err)
{
	char text[128], size[32];

	if (bytes <= (double)limits->scratch_bytes)
		return KB_OK;
	snprintf(text, sizeof text, "%s take %s, more scratch space", what, format_size(size, bytes));
	return refuse(text, limits->scratch_bytes, "max-scratch", err);
}

kb_status kb_limits_check_output(const kb_limits *limits, uint64_t printed_bytes, kb_error *err)
{
	uint64_t limit = limits != NULL ? limits->output_bytes : KB_OUTPUT_DEFAULT;

	return printed_bytes > limit ? refuse("printed more", limit, "max-output", err) : KB_OK;
}

/* By size, so that a file full of holes, which kbundle may have to read, counts too. False if part is out of sight. */
static bool measure_folder(uint64_t *bytes, const char *folder)
{
	FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	bool whole = walk != NULL;

	*bytes = 0;
	for (const FTSENT *entry; walk != NULL && (entry = fts_read(walk)) != NULL;)
		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
			whole &= entry->fts_errno == ENOENT;
		else if (entry->fts_info != FTS_DP)
			*bytes += entry->fts_statp->st_size > FILE_BYTES_MIN ? (uint64_t)entry->fts_statp->st_size
			                                                     : FILE_BYTES_MIN;
	if (walk != NULL)
		fts_close(walk);
	return whole;
}

/* A walk would disturb the timing, so while the code runs it waits until the disk has lost enough to matter. */
static uint64_t scratch_used(kb_watch *watch, bool is_running)
{
	uint64_t free_now = free_space(watch->limits->folder), seen,
	         estimate = watch->used_bytes + (watch->free_bytes > free_now ? watch->free_bytes - free_now : 0);

	if (is_running && watch->has_walked && estimate < watch->limits->scratch_bytes && free_now != UINT64_MAX)
		return watch->used_bytes;
	watch->used_bytes = measure_folder(&seen, watch->limits->folder) || seen > estimate ? seen : estimate;
	watch->free_bytes = free_now;
	watch->has_walked = true;
	return watch->used_bytes;
}

kb_status kb_watch_check(kb_watch *watch, pid_t keeper, kb_error *err)
{
	const kb_limits *limits = watch->limits;
	kb_holdings held = {0};

	if (limits == NULL)
		return KB_OK;
	if (keeper != 0)
		held = kb_descendants_measure(keeper, false);
	watch->memory_bytes = held.memory_bytes;
	/* The exact count would disturb the timing, so it waits until a quick upper bound is over the limit. */
	if (keeper != 0 && (double)held.memory_bytes + kb_memory_unowned_bytes() > (double)limits->memory_bytes &&
	    kb_descendants_measure(keeper, true).memory_bytes > limits->memory_bytes)
		return refuse("took more memory", limits->memory_bytes, "max-memory", err);
	if (scratch_used(watch, keeper != 0) + held.unnamed_bytes >= limits->scratch_bytes)
		return refuse("took more scratch space", limits->scratch_bytes, "max-scratch", err);
	return KB_OK;
}
