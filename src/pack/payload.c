#include "pack/payload.h"

#include "archive/bag.h"
#include "archive/layout.h"
#include "base/error.h"
#include "base/output.h"
#include "model/description.h"
#include "model/paths.h"
#include "verify/bundle.h"
#include "verify/readme.h"
#include "verify/verify.h"

#include <unistd.h>

kb_status kb_destination_check(kb_destination destination, kb_error *err)
{
	const char *folder = kb_text_or(destination.output_folder, ".");
	kb_output probe = KB_OUTPUT_INIT;
	kb_status rc;

	if (destination.stage_folder != NULL) {
		rc = kb_output_folder(&probe, destination.stage_folder, err);
		kb_output_dispose(&probe);
		return rc;
	}
	if (destination.key == NULL)
		return kb_fail(err, KB_EINPUT, "there is no key to sign with");
	KB_PASS(kb_folder_make(folder, err));
	return access(folder, W_OK | X_OK) == 0 ? KB_OK : kb_fail_errno(err, folder);
}

kb_status kb_payload_put_json(kb_fileset *files, const char *path, json_t *document, kb_json_style style, kb_error *err)
{
	kb_buf text = {.failed = document == NULL};
	kb_status rc;

	kb_json_write(&text, document, style);
	rc = kb_fileset_put_buf(files, path, &text, err);
	kb_buf_dispose(&text);
	json_decref(document);
	return rc;
}

kb_status kb_payload_put_result(kb_fileset *files, const kb_result *result, kb_error *err)
{
	json_t *description = kb_description_write(result);
	kb_buf readme = {0}, samples = {0};
	kb_result again = {0};
	kb_status rc;

	/* A fault that shows only now is one of the input, and no false claim. */
	KB_TRY(description != NULL ? kb_description_read(&again, description, err) : kb_fail_memory(err));

	kb_readme_write(&readme, result);
	kb_samples_write(&samples, &result->samples);
	KB_TRY(kb_fileset_put_buf(files, KB_README, &readme, err));
	KB_TRY(kb_payload_put_json(files, KB_PAYLOAD KB_DESCRIPTION, json_incref(description), KB_JSON_AS_BUILT, err));
	KB_TRY(kb_payload_put_json(files, KB_PAYLOAD KB_RECORD, json_incref(result->record.document), KB_JSON_SORTED,
	                           err));
	if (result->samples.launches > 0)
		rc = kb_fileset_put_buf(files, KB_PAYLOAD KB_SAMPLES, &samples, err);
	else
		kb_fileset_remove(files, KB_PAYLOAD KB_SAMPLES);
done:
	json_decref(description);
	kb_result_dispose(&again);
	kb_buf_dispose(&readme);
	kb_buf_dispose(&samples);
	return rc;
}

kb_status kb_payload_write(kb_written *out, kb_fileset *files, kb_destination destination, kb_error *err)
{
	kb_bundle checked = {0};
	kb_codec codec;
	kb_status rc;

	KB_TRY(kb_codec_parse(&codec, destination.compression, err));
	KB_TRY(kb_payload_check(&checked, files, err));
	KB_TRY(kb_destination_check(destination, err));
	kb_files_mark_executable(files, &checked.result.plan);
	if (destination.stage_folder != NULL)
		rc = kb_bag_stage(out, files, destination.stage_folder, err);
	else
		rc = kb_bag_seal(out, files, checked.info.name, destination.key,
		                 kb_text_or(destination.output_folder, ""), codec, err);
done:
	kb_bundle_dispose(&checked);
	return rc;
}
