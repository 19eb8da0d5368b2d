#include "review/batch.h"

static void notify_once(kb_notice level, const char *message, void *context)
{
	kb_series *self = context;

	if (level == KB_NOTICE_WARNING && json_object_get(self->warned, message) != NULL)
		return;
	if (level == KB_NOTICE_WARNING)
		json_object_set_new_nocheck(self->warned, message, json_true());
	if (self->given->notify != NULL)
		self->given->notify(level, message, self->given->context);
}

kb_status kb_series_open(kb_series *series, kb_error *err)
{
	series->options = *series->given;
	series->options.notify = notify_once;
	series->options.context = series;
	series->warned = json_object();
	return kb_cache_open(&series->cache, err);
}

void kb_series_announce(const kb_series *series, const char *name)
{
	if (series->given->progress != NULL)
		series->given->progress(series->done, series->total, name, series->given->context);
}

kb_status kb_series_count(kb_series *series, kb_outlet *outlet, kb_status rc, kb_error *err)
{
	if (rc == KB_ECANCELLED)
		return rc;
	if (rc != KB_OK)
		kb_outlet_send(outlet, NULL, rc, err);
	series->done++;
	return kb_cancel_check(err);
}

void kb_series_dispose(kb_series *series)
{
	if (series->warned != NULL)
		kb_series_announce(series, NULL);
	kb_cache_dispose(&series->cache);
	json_decref(series->warned);
}
