/* Rerunning a collection, and printing the outcome for each member and claim. */
#include "cli/cli.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Options for the command that submits the Slurm tasks, which are not passed on to them. */
#define NOT_FOR_TASKS CLI_OPTIONS(OPT_SLURM, OPT_SBATCH, OPT_BUDGET, OPT_SECRET_KEY, OPT_PASSWORD_FILE, OPT_JSON)

static const kb_verdict verdict_order[] = {KB_VERDICT_EQUIVALENT,   KB_VERDICT_SLOWER,         KB_VERDICT_FASTER,
                                           KB_VERDICT_INCONCLUSIVE, KB_VERDICT_NOT_COMPARABLE, KB_VERDICT_NONE};

typedef struct {
	const cli_args *args;
	json_t *members;
	int width;
	char last_error[sizeof((kb_error *)NULL)->message];
	size_t repeats; /* further members with that error, not yet printed */
} member_printer;

static const char *verdict_word(kb_verdict verdict)
{
	return verdict != KB_VERDICT_NONE ? kb_verdict_name(verdict, true) : "FAILED";
}

static void print_comparison(const kb_comparison *found)
{
	char before[32], after[32];

	printf("%9s, here %9s  %s", kb_duration_format(before, sizeof before, found->old_time_ns),
	       kb_duration_format(after, sizeof after, found->new_time_ns), verdict_word(found->verdict));
	if (!isnan(found->low))
		printf(", %.3f (%.3f to %.3f)", found->ratio, found->low, found->high);
	if (found->verdict != KB_VERDICT_NONE && strcmp(found->correctness, "passed") != 0)
		printf(", output %s", found->correctness);
	if (found->build == KB_BUILD_DIFFERENT)
		printf(", machine code differs");
	if (found->old_outruns_memory_bus || found->new_outruns_memory_bus)
		printf(", " CLI_OUTRUNS_BUS);
	printf("%s%s\n", found->reason[0] != '\0' ? "; " : "", found->reason);
	if (found->machine.is_known && (found->verdict == KB_VERDICT_SLOWER || found->verdict == KB_VERDICT_FASTER))
		printf("    %s\n", found->machine.sentence);
	if (found->verdict == KB_VERDICT_NONE)
		cli_differences_print(found, true);
}

static void print_repeats(member_printer *self)
{
	if (self->repeats > 0)
		printf("  and %zu more with the same error\n", self->repeats);
	self->repeats = 0;
}

static void print_member(const kb_bundle *member, const kb_comparison *comparison, const kb_error *error, void *context)
{
	member_printer *self = context;
	const kb_info *info = kb_bundle_info(member);
	json_t *entry = json_pack("{ss ss ss*}", "name", info->name, "id", info->id, "error",
	                          error != NULL ? error->message : NULL);
	char name[1024];

	if (comparison != NULL)
		json_object_update_new(entry, cli_comparison_json(comparison, true));
	json_array_append_new(self->members, entry);
	if (self->args->value[OPT_JSON] != NULL)
		return;
	if (error != NULL && strcmp(self->last_error, error->message) == 0) {
		self->repeats++;
		return;
	}
	cli_progress_hide();
	print_repeats(self);
	printf("  %-*s  ", self->width, kb_escape(name, sizeof name, info->name));
	if (comparison != NULL)
		print_comparison(comparison);
	else if (error != NULL)
		printf("not run: %s\n", error->message);
	if (info->has_excessive_speedup)
		printf("    " CLI_EXCESSIVE_SPEEDUP "\n");
	snprintf(self->last_error, sizeof self->last_error, "%s", error != NULL ? error->message : "");
	cli_progress_show();
}

static size_t count_run(const kb_review *review)
{
	size_t count = 0;

	for (size_t i = 0; i < CLI_COUNT(verdict_order); i++)
		count += review->verdicts[verdict_order[i]];
	return count;
}

/* The members' own timing verdicts do not count, because among many honest timings a few always miss the margin. */
static int status_of(const kb_review *review)
{
	static const int statuses[] = {[KB_CLAIM_NOT_RERUN] = EXIT_OK,
	                               [KB_CLAIM_HOLDS] = EXIT_OK,
	                               [KB_CLAIM_FAILS] = EXIT_SLOWER,
	                               [KB_CLAIM_INCONCLUSIVE] = EXIT_INCONCLUSIVE,
	                               [KB_CLAIM_NOT_COMPARABLE] = EXIT_NOT_COMPARABLE};
	int status = review->verdicts[KB_VERDICT_NONE] > 0                                         ? EXIT_FAILED
	             : review->refused + review->left > 0                                          ? EXIT_UNCHECKED
	             : review->blocked > 0                                                         ? EXIT_NOT_COMPARABLE
	             : review->claim_count == 0 && review->verdicts[KB_VERDICT_NOT_COMPARABLE] > 0 ? EXIT_NOT_COMPARABLE
	                                                                                           : EXIT_OK;

	for (size_t i = 0; i < review->claim_count; i++)
		status = cli_worst(status, statuses[review->claims[i].outcome]);
	return status;
}

static void print_count(const char **separator, size_t count, const char *what)
{
	if (count == 0)
		return;
	printf("%s%zu %s", *separator, count, what);
	*separator = ", ";
}

/* The claims that --only or --claim kept from being judged. A review has the others in the collection's order. */
static json_t *claims_left_out(const kb_review *review, const kb_bundle *collection)
{
	json_t *left_out = json_array();
	const kb_claim *claim;

	for (size_t i = 0, judged = 0; (claim = kb_bundle_claim(collection, i)) != NULL; i++)
		if (judged < review->claim_count && review->claim_indexes[judged] == i)
			judged++;
		else
			json_array_append_new(left_out, cli_claim_json(claim, kb_bundle_claim_form(collection, i)));
	return left_out;
}

static void print_review(const kb_review *review, const kb_bundle *collection, const json_t *left_out, bool can_resume)
{
	const char *separator = "";
	bool is_elsewhere = false;
	char safe[1024];

	putchar('\n');
	for (size_t i = 0; i < review->claim_count; i++)
		puts(review->claims[i].summary);
	for (size_t i = 0; i < json_array_size(left_out); i++)
		printf("%s: left out, so not judged: %s\n",
		       json_string_value(json_object_get(json_array_get(left_out, i), "label")),
		       json_string_value(json_object_get(json_array_get(left_out, i), "statement")));
	if (review->claim_count == 0)
		printf("%s, so the exit status depends only on the output checks\n",
		       json_array_size(left_out) > 0 ? "no claim was judged, since each needs all of its runs"
		                                     : "there are no claims to judge");
	if (kb_bundle_info(collection)->overrides[0] != '\0')
		printf("the author's command line overrode the spec: %s\n",
		       kb_escape(safe, sizeof safe, kb_bundle_info(collection)->overrides));
	if (review->on_other_hardware)
		puts("the hardware differs from the paper's, so outputs and claims were checked, but no time was compared");
	for (size_t i = 0; i < review->claim_count; i++)
		is_elsewhere |= review->claims[i].outcome == KB_CLAIM_NOT_COMPARABLE;
	if (is_elsewhere)
		puts("a claimed time or rate can hold or fail only on the paper's device and with its protocol; --claim picks the other claims");
	if (review->explained > 0)
		printf("the machine may explain %zu of the %zu that are slower or faster\n", review->explained,
		       review->verdicts[KB_VERDICT_SLOWER] + review->verdicts[KB_VERDICT_FASTER]);
	if (review->left > 0)
		puts(can_resume ? "not finished: run the same command again to resume"
		                : "not finished: nothing was saved; give -o DIR to make a rerun resumable");
	for (size_t i = 0; i < CLI_COUNT(verdict_order); i++)
		print_count(&separator, review->verdicts[verdict_order[i]], verdict_word(verdict_order[i]));
	print_count(&separator, review->blocked, "not run because their device is missing");
	print_count(&separator, review->refused, "could not be run");
	print_count(&separator, review->left, "left to do");
	print_count(&separator, review->passed_over, "with nothing to rerun");
	if (count_run(review) > 0)
		printf("; output %s", review->correctness);
	if (!isnan(review->ratio))
		printf("; geometric mean ratio %.4f", review->ratio);
	putchar('\n');
}

/* The verdict that all members share, if they do. */
static const char *common_verdict(const kb_review *review)
{
	size_t all = count_run(review) + review->blocked + review->refused + review->left;

	if (review->verdicts[KB_VERDICT_NONE] > 0)
		return NULL;
	if (review->blocked + review->verdicts[KB_VERDICT_NOT_COMPARABLE] > 0)
		return verdict_word(KB_VERDICT_NOT_COMPARABLE);
	for (size_t i = 0; i < CLI_COUNT(verdict_order); i++)
		if (review->verdicts[verdict_order[i]] == all)
			return verdict_word(verdict_order[i]);
	return verdict_word(KB_VERDICT_INCONCLUSIVE);
}

static json_t *review_json(const kb_review *review, const kb_bundle *collection, json_t *members)
{
	json_t *claims = json_array(), *counts = json_object();

	for (size_t i = 0; i < review->claim_count; i++)
		json_array_append_new(
		        claims,
		        cli_claim_json(&review->claims[i], kb_bundle_claim_form(collection, review->claim_indexes[i])));
	for (size_t i = 0; i < CLI_COUNT(verdict_order); i++)
		if (review->verdicts[verdict_order[i]] > 0)
			json_object_set_new(
			        counts, verdict_order[i] != KB_VERDICT_NONE ? verdict_word(verdict_order[i]) : "failed",
			        json_integer((json_int_t)review->verdicts[verdict_order[i]]));
	return json_pack("{ss? so sn ss sb so so sI sI sO sn sn sI}", "verdict", common_verdict(review), "ratio",
	                 cli_json_number(review->ratio), "interval", "correctness", review->correctness,
	                 "otherHardware", review->on_other_hardware, "claims", claims, "verdicts", counts, "notRun",
	                 (json_int_t)review->blocked + (json_int_t)review->refused, "left", (json_int_t)review->left,
	                 "members", members, "machine", "explainedByMachine", "explainedMembers",
	                 (json_int_t)review->explained);
}

void cli_attested(const cli_args *args, const kb_written *attestation, json_t *more)
{
	if (attestation->path[0] == '\0')
		return;
	cli_key_explain();
	cli_say("the attestation has the id %s", attestation->id);
	if (args->value[OPT_JSON] == NULL)
		puts(attestation->path);
	json_object_set_new(more, "attestation",
	                    json_pack("{so ss}", "path", cli_json_path(attestation->path), "id", attestation->id));
}

static void add_word(const char *text, void *context)
{
	json_array_append_new(context, json_string_nocheck(text));
}

/* The command of a Slurm task: this executable with the same options. The list points into `words`, and is NULL if
 * memory ran out. */
static const char **worker_command(json_t *words, const cli_args *args, const char *path)
{
	char program[PATH_MAX], absolute[PATH_MAX];
	const char **list;

	add_word(realpath("/proc/self/exe", program) != NULL ? program : "kbundle", words);
	add_word("rerun", words);
	add_word(realpath(path, absolute) != NULL ? absolute : path, words);
	cli_args_repeat(args, NOT_FOR_TASKS, add_word, words);
	add_word("--part", words);
	list = calloc(json_array_size(words) + 1, sizeof *list);
	for (size_t i = 0; list != NULL && i < json_array_size(words); i++)
		list[i] = json_string_value(json_array_get(words, i));
	return list;
}

static int rerun_all(const cli_args *args, const char *path, const kb_bundle *collection, const kb_options *options)
{
	member_printer self = {.args = args, .members = json_array()};
	const char *id = kb_bundle_info(collection)->id;
	const kb_bundle *member;
	kb_review *review;
	kb_error err;
	json_t *more;
	int status;

	for (size_t i = 0; (member = kb_bundle_member(collection, i)) != NULL; i++)
		self.width = (int)fmin(fmax(self.width, (double)strlen(kb_bundle_info(member)->name)), NAME_WIDTH_MAX);
	if (kb_review_run(&review, collection, options, print_member, &self, &err) != KB_OK) {
		status = cli_json(args, path, id, cli_fail(&err), &err, NULL);
	} else {
		json_t *left_out = claims_left_out(review, collection);

		print_repeats(&self);
		if (args->value[OPT_JSON] == NULL)
			print_review(review, collection, left_out, options->key != NULL);
		more = review_json(review, collection, self.members);
		json_object_set_new(more, "claimsLeftOut", left_out);
		cli_attested(args, &review->attestation, more);
		status = cli_json(args, path, id, status_of(review), NULL, more);
	}
	kb_review_free(review);
	json_decref(self.members);
	return status;
}

int cli_review(const cli_args *args, const char *path, const kb_bundle *collection, const kb_options *options)
{
	json_t *words = json_array();
	kb_options own = *options;
	int status = EXIT_UNCHECKED;
	kb_error err;

	if (args->value[OPT_PART] != NULL) {
		/* A task's exit status 0 is not a verdict. The command that gathers the tasks' results gives the
		 * verdict. */
		status = kb_review_part(collection, args->value[OPT_PART], options, &err) == KB_OK ? EXIT_OK
		                                                                                   : cli_fail(&err);
	} else if (args->value[OPT_SLURM] != NULL && (own.worker = worker_command(words, args, path)) == NULL) {
		cli_say("out of memory");
	} else {
		status = rerun_all(args, path, collection, &own);
	}
	free((void *)own.worker);
	json_decref(words);
	return status;
}
