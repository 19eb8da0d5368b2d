#include "runner/command/cases.h"

#include "compare/comparability.h"

static kb_status check_device(const kb_execution *run, const char *name, bool is_first, kb_error *err)
{
	if (!kb_text_is_empty(name) && run->device.is_gpu)
		return kb_target_confirm(&run->device, name, err);
	if (!kb_text_is_empty(name) && is_first)
		kb_notify(run->listener, KB_NOTICE_WARNING,
		          "the program says that it ran on %s, but it had no GPU, so the bundles name the CPU", name);
	return KB_OK;
}

static kb_status copy_samples(kb_samples *to, const kb_samples *from, kb_error *err)
{
	for (size_t launch = 0, count; launch < from->launches; launch++) {
		const uint64_t *ns = kb_samples_launch(&count, from, launch);

		for (size_t i = 0; i < count; i++)
			KB_PASS(kb_samples_add(to, ns[i], err));
		KB_PASS(kb_samples_end_launch(to, err));
	}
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

static kb_status add_case(kb_program_case **out, kb_program_cases *cases, const kb_program_case *found,
                          bool is_labelled, kb_error *err)
{
	kb_arena *arena = &cases->arena;
	kb_program_case added = {.name = kb_arena_copy(arena, found->name), .summary = KB_NO_FIGURES};

	added.label = (kb_case_label){is_labelled ? NULL : added.name,
	                              .implementation = kb_arena_copy(arena, found->label.implementation)};
	KB_EACH (axis, found->label.axes)
		KB_PUSH(arena, &added.label.axes,
		        (kb_pair){kb_arena_copy(arena, axis->name), kb_arena_copy(arena, axis->value)});
	KB_PUSH(arena, &cases->list, added);
	KB_PASS(kb_arena_check(arena, err));
	*out = &cases->list.items[cases->list.count - 1];
	return KB_OK;
}

/* Otherwise each launch would give its own set of failed bundles. */
static kb_status check_recurrence(const kb_program_cases *earlier, const kb_program_cases *launch, kb_error *err)
{
	if (earlier->list.count == 0 || launch->list.count == 0 || launch->list.items[0].label.axes.count == 0)
		return KB_OK;
	KB_EACH (found, launch->list)
		if (kb_program_case_find(earlier, found->name) != NULL)
			return KB_OK;
	return kb_fail(
	        err, KB_EINPUT,
	        "no case is as in the first launch, which had \"%.150s\" where this has \"%.150s\"; a measured figure cannot be an axis, so leave it unnamed",
	        earlier->list.items[0].name, launch->list.items[0].name);
}

static void name_skipped(const kb_program_cases *launch, size_t count, kb_listener listener)
{
	enum { NAMED = 4 };
	kb_buf names = {0};
	size_t named = 0;

	KB_EACH (found, launch->list)
		if (found->skipped != NULL && named < NAMED)
			kb_buf_printf(&names, "%s%.80s", named++ > 0 ? "; " : "", found->name);
	kb_notify(listener, KB_NOTICE_PROGRESS, "the program skipped %zu case%s: %s%s", count, kb_plural(count),
	          kb_buf_text(&names), count > NAMED ? "; and others" : "");
	kb_buf_dispose(&names);
}

kb_status kb_cases_add_launch(kb_execution *run, const kb_program_cases *launch, kb_error *err)
{
	bool is_first = run->cases.list.count == 0,
	     is_labelled = kb_recipe_traits(&run->result.plan.recipe).reports_axes;
	size_t skipped = 0, means = 0;

	KB_PASS(check_recurrence(&run->cases, launch, err));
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
			KB_PASS(add_case(&kept, &run->cases, found, is_labelled, err));
		if (kept != NULL)
			KB_PASS(add_samples(kept, found, &run->cases.arena, err));
	}
	if (run->cases.list.count == 0)
		return kb_fail(err, KB_EINPUT, "the program timed no case%s",
		               skipped > 0 ? "; it skipped them all" : "");
	if (is_first && skipped > 0)
		name_skipped(launch, skipped, run->listener);
	if (is_first && means > 0)
		kb_notify(run->listener, KB_NOTICE_WARNING,
		          "nvbench wrote no samples for %zu case%s, so a launch's mean is its one sample; "
		          "--jsonbin writes them all",
		          means, kb_plural(means));
	return KB_OK;
}

kb_status kb_cases_check_work(const kb_execution *run, kb_error *err)
{
	kb_status rc = KB_OK;

	KB_EACH (one, run->cases.list) {
		kb_plan plan = run->result.plan;
		kb_arena arena = {0};

		if ((rc = kb_plan_take_case(&plan, one->label, &arena, err)) == KB_OK)
			rc = kb_workload_check_work(&plan.workload, err);
		kb_arena_dispose(&arena);
		if (rc == KB_OK)
			break;
	}
	return rc;
}

kb_status kb_cases_select(kb_execution *run, kb_error *err)
{
	kb_result *result = &run->result;
	const char *name = kb_case_label_text(&result->plan.recipe.command.label, &result->arena),
	           *shown = kb_text_or(name, "the case");
	kb_program_case *found = kb_program_case_find(&run->cases, name);
	size_t launches = (size_t)result->plan.protocol.launches;

	if (run->cases.list.count == 0)
		return KB_OK;
	kb_samples_dispose(&result->samples);
	if (found != NULL && found->error != NULL)
		return kb_execution_fail(run, KB_RUN_RUNTIME_ERROR, err, "%s: the program reports an error: %s", shown,
		                         found->error);
	/* Many programs choose their sizes by the device's memory. */
	if (found == NULL && run->stored != NULL &&
	    !kb_devices_match(kb_result_device(run->stored), kb_result_device(result)))
		return kb_fail(err, KB_ETOOL, "%s: the program does not time this case on %s", shown,
		               kb_result_device(result)->name);
	if (found == NULL || found->samples.launches != launches)
		return kb_execution_fail(run, KB_RUN_INCOMPLETE_EVIDENCE, err, "%s: was timed in %zu of %zu launches",
		                         shown, found != NULL ? found->samples.launches : 0, launches);
	/* A copy, since several members of a collection may be this case. */
	return copy_samples(&result->samples, &found->samples, err);
}
