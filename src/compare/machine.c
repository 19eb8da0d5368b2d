#include "compare/machine.h"

#include "compare/comparability.h"
#include "compare/peaks.h"
#include "stats/calibration.h"
#include "stats/verdict.h"

/* From here on a change is told as a factor, since "100% slower" reads as a standstill. */
enum { PERCENT_MAX = 50 };

typedef struct {
	const char *old_run, *new_run;
	const char *old_owner, *new_owner; /* of a device */
} wording;

static const wording wordings[] = {
        [KB_TOLD_IN_RERUN] = {"the stored run", "the rerun", "the author's", "this"},
        [KB_TOLD_IN_REPORT] = {"the stored run", "the rerun", "the author's", "the rerun's"},
        [KB_TOLD_IN_COMPARE] = {"the old run", "the new run", "the old run's", "the new run's"},
};

/* By whether the device is a CPU. */
static const struct {
	const char *does, *bound;
} resources[KB_RESOURCES][2] = {
        [KB_BANDWIDTH] = {{"copies memory", "memory bandwidth"}, {"copies memory", "memory bandwidth"}},
        [KB_ARITHMETIC] = {{"does arithmetic", "arithmetic"}, {"does arithmetic", "arithmetic"}},
        [KB_LATENCY] = {{"launches a kernel", "launch latency"}, {"walks through memory", "memory latency"}},
};

typedef struct {
	kb_buf text;
	const kb_comparison *found;
	const wording *words;
	kb_slowdown slowdown;
	double launches_in_time; /* how many empty launches would take as long as the new run */
} sentence;

/* False if the ratio of times is 1 to the nearest percent. */
static bool put_change(kb_buf *out, double ratio)
{
	double percent = round(100 * (fmax(ratio, 1 / ratio) - 1));

	if (percent == 0)
		kb_buf_puts(out, "as fast");
	else if (percent >= PERCENT_MAX)
		kb_buf_printf(out, "%.3g times %s", 1 + percent / 100, ratio > 1 ? "slower" : "faster");
	else
		kb_buf_printf(out, "%.0f%% %s", percent, ratio > 1 ? "slower" : "faster");
	return percent != 0;
}

static bool put_resource(sentence *self, kb_resource resource)
{
	kb_buf_printf(&self->text, "%s ", resources[resource][self->found->new_on_cpu].does);
	return put_change(&self->text, self->slowdown.of[resource]);
}

/* "this GPU copies memory 6% slower than the author's" */
static void put_clause(sentence *self, kb_resource resource)
{
	bool differs;

	kb_buf_printf(&self->text, "%s %s ", self->words->new_owner, self->found->new_on_cpu ? "CPU" : "GPU");
	differs = put_resource(self, resource);
	kb_buf_printf(&self->text, " %s %s", differs ? "than" : "as", self->words->old_owner);
}

static void put_all_three(sentence *self)
{
	put_clause(self, KB_BANDWIDTH);
	kb_buf_puts(&self->text, ", ");
	put_resource(self, KB_ARITHMETIC);
	kb_buf_puts(&self->text, " and ");
	put_resource(self, KB_LATENCY);
}

/* A calibration cannot tell what limits the kernel, so each conclusion names its condition. */
static void put_condition(sentence *self, kb_resource resource, const char *extent)
{
	kb_buf_printf(&self->text, " if the kernel is %sbound by %s", extent,
	              resources[resource][self->found->new_on_cpu].bound);
	if (resource == KB_LATENCY && !self->found->new_on_cpu && extent[0] == '\0' && self->launches_in_time >= 2)
		kb_buf_printf(&self->text, ", as it would be with about %.0f launches in each call",
		              self->launches_in_time);
}

/* The first job that differs the same way as the runs do, and by more; else KB_RESOURCES. */
static kb_resource find_larger_change(const sentence *self)
{
	kb_resource resource = KB_BANDWIDTH;

	while (resource < KB_RESOURCES && !(log(self->slowdown.of[resource]) / log(self->found->ratio) > 1))
		resource++;
	return resource;
}

static void put_difference(sentence *self, kb_allowance allowance)
{
	kb_resource larger = find_larger_change(self);

	kb_buf_printf(&self->text, "%s is ", self->words->new_run);
	put_change(&self->text, self->found->ratio);
	if (self->found->machine.explains) {
		kb_buf_puts(&self->text, "; ");
		put_clause(self, allowance.resource);
		kb_buf_puts(&self->text, allowance.verdict == KB_VERDICT_EQUIVALENT ? ", which accounts for it"
		                                                                    : ", which may account for it");
		put_condition(self, allowance.resource, "");
	} else if (larger != KB_RESOURCES) {
		kb_buf_puts(&self->text, "; ");
		put_clause(self, larger);
		kb_buf_puts(&self->text, ", which is too much to explain it, but could be its cause");
		put_condition(self, larger, "only partly ");
	} else {
		kb_buf_puts(&self->text, ", and the machine does not explain it: ");
		put_all_three(self);
	}
}

/* A device whose own two readings differ by more than the margin cannot be told from another that closely. */
static void put_unsteadiness(sentence *self, const char *run, const kb_result *result)
{
	double drift = kb_calibration_drift(&result->calibration);

	if (drift > 1 + self->found->margin)
		kb_buf_printf(&self->text,
		              "; the calibration of %s is rough, since its two readings differ by up to %.3g%%", run,
		              round(100 * (drift - 1)));
}

/* A faster machine can make up for a slower kernel. Latency is left out: hosts differ in it, and few kernels mind. */
static void put_hidden_slowdown(sentence *self)
{
	const kb_comparison *found = self->found;
	kb_resource resource =
	        self->slowdown.of[KB_BANDWIDTH] <= self->slowdown.of[KB_ARITHMETIC] ? KB_BANDWIDTH : KB_ARITHMETIC;
	double least = self->slowdown.of[resource];

	if (kb_verdict_of_interval(found->low / least, found->high / least, found->margin) != KB_VERDICT_SLOWER)
		return;
	kb_buf_puts(&self->text, "; the faster machine hides a slowdown");
	put_condition(self, resource, "");
}

static void put_finding(sentence *self, kb_allowance allowance)
{
	const kb_comparison *found = self->found;

	if (found->verdict == KB_VERDICT_SLOWER || found->verdict == KB_VERDICT_FASTER) {
		put_difference(self, allowance);
		return;
	}
	put_all_three(self);
	if (found->verdict == KB_VERDICT_EQUIVALENT) {
		put_hidden_slowdown(self);
	} else if (found->reason[0] == '\0' && allowance.verdict == KB_VERDICT_EQUIVALENT) {
		kb_buf_puts(&self->text, "; allowing for that, the interval is within the margin");
		put_condition(self, allowance.resource, "");
	}
}

/* Each run is also held against the other's peaks, which its signer could not choose. */
static bool put_impossibility(sentence *self, const char *run, const kb_result *result, const kb_result *other)
{
	const kb_device *device = kb_result_device(result), *other_device = kb_result_device(other);
	kb_calibration calibration = kb_calibration_read(&result->calibration);
	kb_buf why = {0};
	bool found = kb_peaks_rule_out(&why, calibration, device) ||
	             (kb_devices_match(device, other_device) && kb_peaks_rule_out(&why, calibration, other_device));

	if (found)
		kb_buf_printf(&self->text, "the calibration of %s is impossible, so it explains nothing: it states %s",
		              run, kb_buf_text(&why));
	kb_buf_dispose(&why);
	return found;
}

static void put_absence(sentence *self, bool old_has_one)
{
	if (self->found->verdict != KB_VERDICT_SLOWER && self->found->verdict != KB_VERDICT_FASTER)
		return;
	kb_buf_printf(&self->text, "%s has no calibration, so the machine's share of the difference is unknown",
	              old_has_one ? self->words->new_run : self->words->old_run);
}

kb_status kb_machine_compare(kb_comparison *out, const kb_result *old_result, const kb_result *new_result,
                             kb_telling telling, kb_error *err)
{
	kb_calibration before = kb_calibration_read(&old_result->calibration),
	               after = kb_calibration_read(&new_result->calibration);
	sentence self = {.found = out, .words = &wordings[telling], .slowdown = kb_calibration_slowdown(before, after)};
	kb_status rc;

	out->machine.is_known = kb_calibration_exists(before) && kb_calibration_exists(after);
	if (!out->machine.is_known) {
		put_absence(&self, kb_calibration_exists(before));
	} else if (out->old_on_cpu == out->new_on_cpu) {
		out->machine.bandwidth = self.slowdown.of[KB_BANDWIDTH];
		out->machine.arithmetic = self.slowdown.of[KB_ARITHMETIC];
		out->machine.latency = self.slowdown.of[KB_LATENCY];
		if (!put_impossibility(&self, self.words->old_run, old_result, new_result) &&
		    !put_impossibility(&self, self.words->new_run, new_result, old_result)) {
			kb_allowance allowance = kb_slowdown_allow(self.slowdown, out->low, out->high, out->margin);

			out->machine.explains = kb_allowance_explains(allowance, out->verdict);
			self.launches_in_time = kb_result_time_ns(new_result) / after.latency_ns;
			put_finding(&self, allowance);
			put_unsteadiness(&self, self.words->old_run, old_result);
			put_unsteadiness(&self, self.words->new_run, new_result);
		}
	}
	kb_escape(out->machine.sentence, sizeof out->machine.sentence, kb_buf_text(&self.text));
	rc = kb_buf_check(&self.text, err);
	kb_buf_dispose(&self.text);
	return rc;
}
