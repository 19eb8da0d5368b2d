#include "job/cache.h"

#include "archive/layout.h"
#include "base/canonical.h"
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
	kb_list_dispose(&cache->code);
	kb_fileset_dispose(&cache->logs);
	kb_buf_dispose(&cache->commands);
}

void kb_cache_dispose(kb_cache *cache)
{
	forget(cache);
	if (cache->folder[0] != '\0')
		kb_folder_remove(cache->folder);
}

kb_status kb_cache_key(char out[KB_ID_SIZE], const kb_execution *run, kb_error *err)
{
	static const kb_field built_with[] = {
	        KB_FIELD(kb_result, plan.executable, "executable"),
	        KB_FIELD(kb_result, toolchain, "toolchain"),
	        KB_OBJECTS(kb_result, devices, kb_device_fields, "devices"),
	        {0},
	};
	kb_recipe recipe = kb_recipe_of_build(&run->result.plan.recipe);
	char sources[KB_ID_SIZE];

	KB_PASS(kb_sources_digest(sources, &run->space.files, &run->result.plan.pins, err));
	return kb_json_digest(out,
	                      json_pack("[s o o]", sources, kb_fields_write(&recipe, kb_recipe_fields),
	                                kb_fields_write(&run->result, built_with)),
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

kb_status kb_cache_store(kb_cache *cache, const kb_execution *run, const char *key, kb_status rc, kb_error *err)
{
	forget(cache);
	if (rc != KB_OK)
		cache->failure = *err;
	cache->status = run->status;
	KB_EACH (file, run->result.code)
		kb_list_add(&cache->code, file->path);
	kb_buf_puts(&cache->commands, kb_buf_text(&run->space.commands));
	KB_PASS(kb_list_check(&cache->code, err));
	KB_PASS(kb_buf_check(&cache->commands, err));
	KB_PASS(copy_logs(&cache->logs, &run->space.files, err));
	for (size_t i = 0; rc == KB_OK && i < KB_COUNT(built_folders); i++)
		KB_PASS(kb_tree_copy(run->space.sandbox.work, cache->folder, built_folders[i], err));
	snprintf(cache->key, sizeof cache->key, "%s", key);
	return rc;
}

kb_status kb_cache_restore(kb_execution *run, const kb_cache *cache, kb_error *err)
{
	kb_buf_puts(&run->space.commands, kb_buf_text(&cache->commands));
	KB_PASS(copy_logs(&run->space.files, &cache->logs, err));
	if (cache->status != KB_RUN_PASSED) {
		*err = cache->failure;
		return kb_execution_blame(run, cache->status, err);
	}
	for (size_t i = 0; i < KB_COUNT(built_folders); i++)
		KB_PASS(kb_tree_copy(cache->folder, run->space.sandbox.work, built_folders[i], err));
	for (size_t i = 0; i < cache->code.count; i++)
		KB_PASS(kb_code_add(run, cache->code.items[i], err));
	return KB_OK;
}
