#include "review/batch.h"

static void notify_once(kb_notice level, const char *message, void *context)
{
	kb_batch *self = context;
	kb_error ignored;

	if (level == KB_NOTICE_WARNING && kb_index_has(&self->warned, message))
		return;
	if (level == KB_NOTICE_WARNING)
		kb_index_set(&self->warned, message, 0, &ignored);
	if (self->given->notify != NULL)
		self->given->notify(level, message, self->given->context);
}

kb_status kb_batch_open(kb_batch *batch, kb_error *err)
{
	batch->options = *batch->given;
	batch->options.notify = notify_once;
	batch->options.context = batch;
	return kb_cache_open(&batch->cache, err);
}

void kb_batch_announce(const kb_batch *batch, const char *name)
{
	if (batch->given->progress != NULL)
		batch->given->progress(batch->done, batch->total, name, batch->given->context);
}

kb_status kb_batch_count(kb_batch *batch, kb_outlet *outlet, kb_status rc, kb_error *err)
{
	if (rc == KB_ECANCELLED)
		return rc;
	if (rc != KB_OK)
		kb_outlet_send(outlet, NULL, rc, err);
	batch->done++;
	return kb_cancel_check(err);
}

void kb_batch_dispose(kb_batch *batch)
{
	if (batch->options.notify != NULL)
		kb_batch_announce(batch, NULL);
	kb_cache_dispose(&batch->cache);
	kb_index_dispose(&batch->warned);
}
