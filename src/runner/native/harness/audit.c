/* The trials after the samples. They leave audit.json, which runner/audit.c describes and judges. */
#include "launch.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>

enum { TRIALS = 5, PAUSE_NS = 10000000, FLAG_EXITING = 4 };

/* A thread that has been joined stays in /proc for a moment, with the kernel's flag for exiting. */
static bool is_alive(const char *thread)
{
	char path[300], line[1024] = "";
	const char *field;
	FILE *file;

	snprintf(path, sizeof path, "/proc/self/task/%s/stat", thread);
	if (thread[0] == '.' || (file = fopen(path, "r")) == NULL)
		return false;
	field = fgets(line, sizeof line, file) != NULL ? strrchr(line, ')') : NULL;
	fclose(file);
	for (int i = 0; i < 7 && field != NULL; i++)
		field = strchr(field + 1, ' ');
	return field != NULL && (strtoul(field, NULL, 10) & FLAG_EXITING) == 0;
}

static int count_threads(void)
{
	DIR *threads = opendir("/proc/self/task");
	int count = 0;

	for (const struct dirent *entry; threads != NULL && (entry = readdir(threads)) != NULL;)
		count += is_alive(entry->d_name);
	if (threads != NULL)
		closedir(threads);
	return count;
}

static void check_inputs(FILE *report, const launch *self)
{
	const char *comma = "";

	fputs("\"overwritten\": [", report);
	for (int i = 0; i < self->input_count; i++)
		if (self->pristine[i] == NULL && !input_is_intact(self, i)) {
			fprintf(report, "%s\"%s\"", comma, self->inputs[i].name);
			comma = ", ";
		}
	fputs("],\n", report);
}

static void try_fences(FILE *report, launch *self)
{
	fputs("\"fences\": [", report);
	for (int i = 0; i < TRIALS; i++) {
		uint64_t sample_ns = backend_is_gpu ? call_timed_ns(self) : 0, idle_ns, tail_ns;
		int threads = count_threads();

		call_fenced_ns(&tail_ns, self);
		threads = count_threads() - threads;
		backend_fence_begin();
		backend_fence_end_ns(&idle_ns);
		fprintf(report,
		        "%s{\"sampleNs\": %" PRIu64 ", \"tailNs\": %" PRIu64 ", \"idleNs\": %" PRIu64
		        ", \"newThreads\": %d}",
		        i > 0 ? ", " : "", sample_ns, tail_ns, idle_ns, threads);
	}
	fputs("],\n", report);
}

static uint64_t time_content_ns(launch *self, int64_t content)
{
	uint64_t tail_ns;

	load_inputs(self, content);
	poison_outputs(self, false);
	return call_fenced_ns(&tail_ns, self);
}

/* The known content is loaded anew too, so that both calls start as cold. One ordinary pair settles it. */
static void try_contents(FILE *report, launch *self)
{
	bool is_suspect = true;

	fputs("\"contents\": [", report);
	for (int i = 0; i < TRIALS && is_suspect; i++) {
		uint64_t known_ns = time_content_ns(self, i == 0 ? STORED : FRESH + i - 1);
		uint64_t fresh_ns = time_content_ns(self, FRESH + i);

		if (i == 0)
			save_outputs(self, FRESH, NULL);
		fprintf(report, "%s{\"knownNs\": %" PRIu64 ", \"freshNs\": %" PRIu64 "}", i > 0 ? ", " : "", known_ns,
		        fresh_ns);
		is_suspect = fresh_ns > 2 * known_ns;
	}
	fputs("],\n", report);
}

FILE *audit_begin(const launch *self)
{
	FILE *report = open_file(self->output_folder, "audit", ".json", "w");

	fputs("{", report);
	check_inputs(report, self);
	return report;
}

void audit_end(FILE *report, launch *self)
{
	try_fences(report, self);
	try_contents(report, self);
	fprintf(report, "\"pauseNs\": %d, \"timedPauseNs\": %" PRIu64 "}\n", PAUSE_NS, backend_time_sleep_ns(PAUSE_NS));
	close_file(report, "the audit");
}
