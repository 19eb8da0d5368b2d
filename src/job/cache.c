#include "job/cache.h"

#include "archive/layout.h"
#include "base/canonical.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "proof/listing.h"
#include "runner/code.h"

#include <stdio.h>

#define LOGS KB_PAYLOAD "logs/"

static const char *const built_folders[] = {"sources", "build"};

kb_status kb_cache_open(kb_cache *out, kb_error *err)
{
	return kb_scratch_make(out->folder, err);
}

static void forget(kb_cache *cache)
{
	cache->key[0] = '\0';
	json_decref(cache->code);
	cache->code = NULL;
	kb_fileset_dispose(&cache->logs);
	kb_buf_dispose(&cache->commands);
}

void kb_cache_dispose(kb_cache *cache)
{
	forget(cache);
	if (cache->folder[0] != '\0')
		kb_folder_remove(cache->folder);
}

kb_status kb_cache_key(char out[KB_ID_SIZE], const kb_job *job, kb_error *err)
{
	/* Taken out, not picked, so that a new key of the recipe counts until it is known not to. */
	static const char *const after_build[] = {"run", "check", "format", "unit", "output"};
	const json_t *meta = job->result.meta;
	char sources[KB_ID_SIZE];
	json_t *recipe;

	KB_PASS(kb_sources_digest(sources, &job->files, json_object_get(meta, "pins"), err));
	recipe = json_deep_copy(json_object_get(meta, "recipe"));
	json_object_del(recipe, "artifacts");
	for (size_t i = 0; i < KB_COUNT(after_build); i++)
		json_object_del(json_object_get(recipe, "command"), after_build[i]);
	return kb_json_digest(out,
	                      json_pack("{ss so sO sO* sO}", "sources", sources, "recipe", recipe, "executable",
	                                json_object_get(meta, "executable"), "toolchain",
	                                json_object_get(meta, "toolchain"), "device", job->device.entry),
	                      err);
}

static kb_status copy_logs(kb_fileset *to, const kb_fileset *from, kb_error *err)
{
	size_t count;
	const kb_file *logs = kb_fileset_range(&count, from, LOGS);

	for (size_t i = 0; i < count; i++)
		KB_PASS(kb_fileset_put(to, logs[i].path, logs[i].data, logs[i].size, err));
	return KB_OK;
}

kb_status kb_cache_store(kb_job *job, const char *key, kb_status rc, kb_error *err)
{
	kb_cache *cache = job->cache;

	forget(cache);
	if (rc != KB_OK)
		cache->failure = *err;
	cache->status = job->status;
	cache->seconds = job->build_s;
	cache->code = json_deep_copy(json_object_get(job->result.meta, "code"));
	kb_buf_puts(&cache->commands, kb_buf_text(&job->commands));
	KB_PASS(kb_buf_check(&cache->commands, err));
	KB_PASS(copy_logs(&cache->logs, &job->files, err));
	for (size_t i = 0; rc == KB_OK && i < KB_COUNT(built_folders); i++)
		KB_PASS(kb_tree_copy(job->sandbox.work, cache->folder, built_folders[i], err));
	snprintf(cache->key, sizeof cache->key, "%s", key);
	return rc;
}

kb_status kb_cache_restore(kb_job *job, kb_error *err)
{
	const kb_cache *cache = job->cache;
	json_t *entry;
	size_t i;

	job->cached = true;
	job->build_s = cache->seconds;
	kb_buf_puts(&job->commands, kb_buf_text(&cache->commands));
	KB_PASS(copy_logs(&job->files, &cache->logs, err));
	if (!kb_text_equal(cache->status, "passed")) {
		*err = cache->failure;
		return kb_job_fail(job, cache->status, err);
	}
	for (i = 0; i < KB_COUNT(built_folders); i++)
		KB_PASS(kb_tree_copy(cache->folder, job->sandbox.work, built_folders[i], err));
	json_array_foreach (cache->code, i, entry)
		KB_PASS(kb_code_add(job, kb_json_text(entry, "path"), err));
	return KB_OK;
}
