#include "runner/command/cases.h"

static kb_status check_device(const kb_execution *run, const char *name, bool is_first, kb_error *err)
{
	if (!kb_text_is_empty(name) && run->device.is_gpu)
		return kb_target_confirm(&run->device, name, err);
	if (!kb_text_is_empty(name) && is_first)
		kb_notify(run->listener, KB_NOTICE_WARNING,
		          "the program says that it ran on %s, but it had no GPU, so the bundles name the CPU", name);
	return KB_OK;
}

static kb_status add_samples(kb_program_case *to, const kb_program_case *from, kb_arena *arena, kb_error *err)
{
	if (from->error != NULL)
		to->error = kb_arena_copy(arena, from->error);
	if (from->error != NULL || from->skipped != NULL)
		return KB_OK;
	for (size_t i = 0; i < from->samples.count; i++)
		KB_PASS(kb_samples_add(&to->samples, from->samples.ns[i], err));
	if (!isnan(from->summary.mean_ns))
		KB_PASS(kb_program_add_sample(to, from->summary.mean_ns, err));
	return kb_samples_end_launch(&to->samples, err);
}

kb_status kb_cases_add_launch(kb_execution *run, const kb_program_cases *launch, kb_error *err)
{
	bool is_first = run->cases.list.count == 0;
	size_t skipped = 0, means = 0;

	KB_EACH (found, launch->list) {
		kb_program_case *kept = kb_program_case_find(&run->cases, found->name);

		/* Its bundle would name the GPU. */
		if (found->on_cpu && run->device.is_gpu && found->skipped == NULL) {
			if (is_first)
				kb_notify(run->listener, KB_NOTICE_WARNING,
				          "%s: uses no GPU, so it is left out; time it with --device cpu", found->name);
			continue;
		}
		KB_PASS(check_device(run, found->device_name, is_first && found == launch->list.items, err));
		skipped += found->skipped != NULL;
		means += !isnan(found->summary.mean_ns);
		if (kept == NULL && found->skipped == NULL)
			KB_PASS(kb_program_add(&kept, &run->cases, found->name, err));
		if (kept != NULL)
			KB_PASS(add_samples(kept, found, &run->cases.arena, err));
	}
	if (run->cases.list.count == 0)
		return kb_fail(err, KB_EINPUT, "the program timed no case%s",
		               skipped > 0 ? "; it skipped them all" : "");
	if (is_first && skipped > 0)
		kb_notify(run->listener, KB_NOTICE_PROGRESS, "the program skipped %zu case%s", skipped,
		          kb_plural(skipped));
	if (is_first && means > 0)
		kb_notify(run->listener, KB_NOTICE_WARNING,
		          "nvbench wrote no samples for %zu case%s, so a launch's mean is its one sample; "
		          "--jsonbin writes them all",
		          means, kb_plural(means));
	return KB_OK;
}

kb_status kb_cases_select(kb_execution *run, kb_error *err)
{
	const char *name = run->result.plan.recipe.command.case_name;
	kb_program_case *found = kb_program_case_find(&run->cases, name);
	size_t launches = (size_t)run->result.plan.protocol.launches;

	if (name == NULL || run->cases.list.count == 0)
		return KB_OK;
	kb_samples_dispose(&run->result.samples);
	if (found != NULL && found->error != NULL)
		return kb_execution_fail(run, KB_RUN_RUNTIME_ERROR, err, "%s: the program reports an error: %s", name,
		                         found->error);
	if (found == NULL || found->samples.launches != launches)
		return kb_execution_fail(run, KB_RUN_INCOMPLETE_EVIDENCE, err, "%s: was timed in %zu of %zu launches",
		                         name, found != NULL ? found->samples.launches : 0, launches);
	run->result.samples = found->samples;
	found->samples = (kb_samples){0};
	return KB_OK;
}
