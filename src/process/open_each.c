/* Opening many bundles side by side. */
#include "base/error.h"
#include "base/platform.h"

#include <pthread.h>

typedef struct {
	const char *const *paths;
	const kb_trust *trust;
	kb_opened_fn each;
	void *context;
	pthread_mutex_t lock;
	pthread_cond_t has_moved;
	size_t turn;
} queue;

/* A thread waits for its turn, so no more bundles are open than there are cores. */
static kb_status open_one(size_t index, void *context, kb_error *err)
{
	queue *self = context;
	kb_bundle *bundle = NULL;
	kb_audit audit;
	kb_status rc = kb_cancel_check(err);

	if (rc == KB_OK)
		rc = kb_bundle_open(&bundle, &audit, self->paths[index], self->trust, err);
	pthread_mutex_lock(&self->lock);
	while (self->turn != index)
		pthread_cond_wait(&self->has_moved, &self->lock);
	if (rc != KB_ECANCELLED)
		self->each(self->paths[index], bundle, &audit, rc != KB_OK ? err : NULL, self->context);
	self->turn++;
	pthread_cond_broadcast(&self->has_moved);
	pthread_mutex_unlock(&self->lock);
	kb_bundle_free(bundle);
	return rc == KB_ECANCELLED ? rc : KB_OK;
}

void kb_bundle_open_each(const char *const *paths, const kb_trust *trust, kb_opened_fn each, void *context)
{
	queue self = {paths, trust, each, context, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};
	/* Opening a clone sets options that all of libgit2 shares. */
	bool is_serial = trust != NULL && trust->clones != NULL && *trust->clones != NULL;
	kb_error ignored;
	size_t count = 0;

	for (; paths[count] != NULL; count++)
		if (is_serial)
			open_one(count, &self, &ignored);
	if (!is_serial)
		kb_parallel(count, open_one, &self, &ignored);
}
