#include "process/descendants.h"

#include "base/file.h"
#include "base/text.h"
#include "process/ipc.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PROC_PATH_SIZE = 64, GENERATIONS_MAX = 65536 };

static void read_proc(kb_buf *out, pid_t process, const char *name)
{
	char path[PROC_PATH_SIZE];
	kb_error ignored;

	snprintf(path, sizeof path, "/proc/%d/%s", (int)process, name);
	kb_file_read(out, path, KB_MIB, &ignored);
}

/* The number after `key`, which starts a line, or -1. */
static long long field(const kb_buf *text, const char *key)
{
	const char *found = strstr(kb_buf_text(text), key);

	return found != NULL ? strtoll(found + strlen(key), NULL, 10) : -1;
}

/* 0 once it is gone. */
static pid_t parent_of(pid_t process)
{
	kb_buf text = {0};
	const char *after_name;
	pid_t parent = 0;

	read_proc(&text, process, "stat");
	/* The name may hold anything; ") S " follows it. */
	if ((after_name = strrchr(kb_buf_text(&text), ')')) != NULL && strlen(after_name) > 4)
		parent = (pid_t)strtol(after_name + 4, NULL, 10);
	kb_buf_dispose(&text);
	return parent;
}

bool kb_descendants_include(pid_t ancestor, pid_t process)
{
	for (int i = 0; i < GENERATIONS_MAX && process > 1; i++)
		if ((process = parent_of(process)) == ancestor)
			return true;
	return false;
}

static void each_descendant(pid_t ancestor, void (*visit)(pid_t process, void *context), void *context)
{
	DIR *all = opendir("/proc");

	for (const struct dirent *entry; all != NULL && (entry = readdir(all)) != NULL;) {
		pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);

		if (kb_descendants_include(ancestor, process))
			visit(process, context);
	}
	if (all != NULL)
		closedir(all);
}

static void signal_one(pid_t process, void *signal)
{
	kill(process, *(int *)signal);
}

void kb_descendants_signal(pid_t ancestor, int signal)
{
	each_descendant(ancestor, signal_one, &signal);
}

typedef struct {
	bool exact;
	kb_holdings sum;
	kb_list files;        /* those that were counted, by device and inode */
	kb_list memory_files; /* likewise those of memfd_create, by inode */
	kb_list namespaces;
} census;

static bool add_memory(census *self, pid_t process, const char *file, const char *private, const char *shared)
{
	kb_buf text = {0};
	long long private_kib, shared_kib;

	read_proc(&text, process, file);
	private_kib = field(&text, private);
	shared_kib = field(&text, shared);
	kb_buf_dispose(&text);
	if (private_kib < 0 || shared_kib < 0)
		return false;
	self->sum.memory_bytes += (uint64_t)(private_kib + shared_kib) * 1024;
	return true;
}

static bool is_memory_file(DIR *open_files, const char *name)
{
	char target[16] = "";

	return readlinkat(dirfd(open_files), name, target, sizeof target - 1) > 0 && kb_text_starts(target, "/memfd:");
}

static void add_unnamed_files(census *self, pid_t process)
{
	char path[PROC_PATH_SIZE], identity[64];
	struct stat info;
	DIR *open_files;

	snprintf(path, sizeof path, "/proc/%d/fd", (int)process);
	if ((open_files = opendir(path)) == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(open_files)) != NULL;) {
		if (fstatat(dirfd(open_files), entry->d_name, &info, 0) != 0 || !S_ISREG(info.st_mode) ||
		    info.st_nlink > 0)
			continue;
		snprintf(identity, sizeof identity, "%ju %ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
		if (kb_list_has(&self->files, identity))
			continue;
		kb_list_add(&self->files, identity);
		if (is_memory_file(open_files, entry->d_name)) {
			kb_list_printf(&self->memory_files, "%ju", (uintmax_t)info.st_ino);
			self->sum.memory_bytes += (uint64_t)info.st_blocks * 512;
		} else {
			self->sum.unnamed_bytes += (uint64_t)info.st_blocks * 512;
		}
	}
	closedir(open_files);
}

static void count_one(pid_t process, void *context)
{
	census *self = context;

	if (!self->exact || !add_memory(self, process, "smaps_rollup", "\nPss_Anon:", "\nPss_Shmem:"))
		add_memory(self, process, "status", "\nRssAnon:", "\nRssShmem:");
	add_unnamed_files(self, process);
	if (self->exact)
		self->sum.memory_bytes += kb_ipc_bytes(process, &self->namespaces);
}

/* Whether a line of smaps starts the mapping of a segment or a memory file that has been counted whole. */
static bool maps_counted(const census *self, const char *line)
{
	char inode[32], name[16];

	return sscanf(line, "%*s %*s %*s %*s %31s %15s", inode, name) == 2 &&
	       (kb_text_starts(name, "/SYSV") ||
	        (kb_text_starts(name, "/memfd:") && kb_list_has(&self->memory_files, inode)));
}

static void discount_mapped(pid_t process, void *context)
{
	char path[PROC_PATH_SIZE], line[2 * PATH_MAX];
	census *self = context;
	bool is_counted = false;
	FILE *mappings;

	snprintf(path, sizeof path, "/proc/%d/smaps", (int)process);
	if ((mappings = fopen(path, "re")) == NULL)
		return;
	while (fgets(line, sizeof line, mappings) != NULL) {
		if (is_counted && kb_text_starts(line, "Pss:")) {
			uint64_t bytes = 1024 * strtoull(line + strlen("Pss:"), NULL, 10);

			self->sum.memory_bytes -= bytes < self->sum.memory_bytes ? bytes : self->sum.memory_bytes;
			is_counted = false;
		}
		is_counted |= maps_counted(self, line);
	}
	(void)fclose(mappings);
}

kb_holdings kb_descendants_measure(pid_t ancestor, bool exact)
{
	census self = {.exact = exact};

	each_descendant(ancestor, count_one, &self);
	if (exact)
		each_descendant(ancestor, discount_mapped, &self);
	kb_list_dispose(&self.files);
	kb_list_dispose(&self.memory_files);
	kb_list_dispose(&self.namespaces);
	return self.sum;
}
