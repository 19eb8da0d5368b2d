/* Threads, and the system calls that only Linux has, for base/platform.h. */
#include "base/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { THREADS_MAX = 32, STACK_BYTES = 8 << 20 };

typedef struct {
	pthread_mutex_t lock;
	size_t next, end; /* a failure lowers `end` to its own index */
	kb_piece_fn work;
	void *context;
	kb_status rc;
	kb_error *err;
} team;

/* Of all teams, since a piece of work may start a team of its own. */
static atomic_size_t helpers;

size_t kb_core_count(void)
{
	cpu_set_t cores;

	return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : THREADS_MAX;
}

static void *take_pieces(void *context)
{
	team *self = context;
	kb_error err;

	pthread_mutex_lock(&self->lock);
	while (self->next < self->end) {
		size_t index = self->next++;
		kb_status rc;

		pthread_mutex_unlock(&self->lock);
		rc = self->work(index, self->context, &err);
		pthread_mutex_lock(&self->lock);
		if (rc != KB_OK && index < self->end) {
			self->end = index;
			self->rc = rc;
			*self->err = err;
		}
	}
	pthread_mutex_unlock(&self->lock);
	return NULL;
}

static void *help(void *context)
{
	take_pieces(context);
	helpers--;
	return NULL;
}

static bool hire(pthread_t *out, const pthread_attr_t *attributes, team *self)
{
	if (++helpers < kb_core_count() && pthread_create(out, attributes, help, self) == 0)
		return true;
	helpers--;
	return false;
}

kb_status kb_parallel(size_t count, kb_piece_fn work, void *context, kb_error *err)
{
	team self = {PTHREAD_MUTEX_INITIALIZER, 0, count, work, context, KB_OK, err};
	size_t started = 0;
	pthread_t threads[THREADS_MAX];
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	/* This thread works too, and does it all if no other can start. */
	while (started + 1 < count && started < THREADS_MAX && hire(&threads[started], &attributes, &self))
		started++;
	pthread_attr_destroy(&attributes);
	take_pieces(&self);
	while (started > 0)
		pthread_join(threads[--started], NULL);
	return self.rc;
}

void kb_write_behind(int fd, off_t start, off_t len)
{
	sync_file_range(fd, start, len, SYNC_FILE_RANGE_WRITE);
}

/* Network file systems lack RENAME_NOREPLACE, but link refuses an existing name too. */
int kb_rename_new(const char *from, const char *to)
{
	if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
		return 0;
	if (errno != EINVAL && errno != ENOSYS)
		return -1;
	return link(from, to) == 0 ? unlink(from) : -1;
}
