#include "verify/agreement.h"

#include "base/error.h"
#include "model/paths.h"
#include "stats/plausible.h"
#include "stats/statistics.h"
#include "verify/manifests.h"

#include <inttypes.h>

double kb_record_half_unit_ns(const kb_record *record)
{
	double mean_ns = 0;

	KB_EACH (latency, record->latencies)
		if (kb_text_equal(latency->name, "mean") && latency->last_digit_ns > 0)
			return latency->last_digit_ns / 2;
		else if (kb_text_equal(latency->name, "mean"))
			mean_ns = latency->ns;
	/* KernelBench publishes three significant figures, which the index pads with zeros. */
	return kb_record_is_kernelbench(record) ? fmax(kb_half_third_figure(mean_ns), 0.5) : 0.5;
}

static kb_status check_imported(kb_result *result, kb_error *err)
{
	kb_device device = kb_record_device(&result->record, &result->arena);

	if (fabs(result->half_unit_ns - kb_record_half_unit_ns(&result->record)) > 1e-9 * result->half_unit_ns)
		return kb_fail(err, KB_ECLAIM, "the mean's last digit is not the \"halfUnitNs\" of " KB_DESCRIPTION);
	return kb_fields_equal(&device, kb_result_device(result), kb_device_fields)
	               ? KB_OK
	               : kb_fail(err, KB_ECLAIM, "the hardware is not the device of " KB_DESCRIPTION);
}

kb_status kb_result_check_record(size_t *digests, kb_result *result, const kb_fileset *files, kb_error *err)
{
	kb_status rc = kb_error_blame(kb_record_check(digests, &result->record, err), KB_ECLAIM, err);

	if (rc == KB_OK)
		rc = result->origin == KB_MEASURED ? kb_manifests_check(result, files, err)
		                                   : check_imported(result, err);
	return kb_within(rc, err, KB_RECORD);
}

/* Dropping a slow launch or sample is the easiest way to improve a timing. */
static kb_status check_counts(const kb_result *result, kb_error *err)
{
	const kb_protocol *protocol = &result->plan.protocol;
	size_t launches = result->samples.launches, count;

	if ((size_t)protocol->launches != launches)
		return kb_fail(err, KB_ECLAIM, KB_SAMPLES ": has %zu launches, but the protocol sets %" PRId64,
		               launches, protocol->launches);
	for (size_t i = 0; i < launches && kb_recipe_can(&result->plan.recipe, KB_HAS_HARNESS); i++) {
		kb_samples_launch(&count, &result->samples, i);
		if ((size_t)protocol->samples != count)
			return kb_fail(err, KB_ECLAIM,
			               KB_SAMPLES ": launch %zu has %zu samples, but the protocol sets %" PRId64, i + 1,
			               count, protocol->samples);
	}
	if (result->conditions.items != NULL && result->conditions.count != launches)
		return kb_fail(err, KB_ECLAIM, KB_DESCRIPTION ": has the conditions of %zu launches, but there are %zu",
		               result->conditions.count, launches);
	if (!kb_text_equal(kb_primary_names[protocol->statistic], result->record.primary))
		return kb_fail(err, KB_ECLAIM, KB_RECORD ": the primary statistic is not the protocol's");
	return KB_OK;
}

kb_status kb_result_check_statistics(const kb_result *result, kb_error *err)
{
	bool timed = result->samples.launches > 0 || result->record.primary[0] != '\0';
	kb_figures figures = kb_result_figures(result);
	kb_status rc;

	if (result->origin == KB_MEASURED && timed && !kb_result_has_status(result, KB_RUN_PASSED))
		return kb_fail(err, KB_ECLAIM, KB_RECORD ": a run that failed has a timing");
	if (result->origin == KB_MEASURED && result->samples.launches == 0 &&
	    kb_result_has_status(result, KB_RUN_PASSED))
		return kb_fail(err, KB_ECLAIM,
		               KB_SAMPLES ": is missing, and a measured run that passed has its samples");
	if (result->samples.launches == 0 && result->origin == KB_IMPORTED)
		return kb_record_is_kernelbench(&result->record) ? kb_summary_check(&figures, err) : KB_OK;
	if (result->origin == KB_MEASURED && result->samples.launches > 0)
		KB_PASS(check_counts(result, err));
	rc = result->samples.launches > 0 ? kb_statistics_check(&result->record, &result->samples, err) : KB_OK;
	if (rc == KB_OK && result->origin == KB_MEASURED)
		rc = kb_manifests_check_timing(result, err);
	return kb_within(rc, err, KB_RECORD);
}
