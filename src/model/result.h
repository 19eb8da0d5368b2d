/* One run as a bundle's three JSON files tell it. */
#ifndef KB_MODEL_RESULT_H
#define KB_MODEL_RESULT_H

#include "archive/fileset.h"
#include "base/json.h"
#include "model/samples.h"

#define KB_DESCRIPTION "bundle.json"
#define KB_RECORD "record.json"
#define KB_SAMPLES "samples.json"
#define KB_TABLE "results.csv"
#define KB_SUBJECT "data/subject/"
#define KB_CODE "data/build/code/"
#define KB_METADATA_STORE "data/metadata/"
#define KB_FILE_STORE "data/files/"
#define KB_ARTIFACTS "data/artifacts/"

/* Starts as {0}. */
typedef struct {
	json_t *meta; /* bundle.json's known keys, checked */
	json_t *record;
	kb_samples samples; /* no launches if there is only a summary */
	char run_digest[KB_ID_SIZE];
} kb_result;

/* What checking a bundle needs of each file. */
unsigned kb_result_want(const char *path);

/* Parse one JSON file in `folder`. A missing or malformed one is KB_ECLAIM. */
kb_status kb_document_load(json_t **out, const kb_fileset *files, const char *folder, const char *name, kb_error *err);

/* Parse the files in `folder`, whose digests and signature must hold. A malformed one is KB_ECLAIM. */
kb_status kb_result_load(kb_result *out, const kb_fileset *files, const char *folder, kb_error *err);

/* For the torch runner: make the problem's digest the workload's definition, and check that it is. */
kb_status kb_result_define(kb_result *result, const kb_fileset *files, kb_error *err);
kb_status kb_result_check_sources(const kb_result *result, const kb_fileset *files, kb_error *err);

/* Check the record's digests, and that it agrees with bundle.json and the sources in `files`. */
kb_status kb_result_check_record(size_t *digests, kb_result *result, const kb_fileset *files, kb_error *err);

/* Check that the samples are those that the protocol asks for, and give the record's statistics.
 * Without samples, check that a summary of KernelBench's is possible. */
kb_status kb_result_check_statistics(const kb_result *result, kb_error *err);

/* Add README.txt and the three JSON files to a payload. */
kb_status kb_result_store(kb_fileset *files, const kb_result *result, kb_error *err);

void kb_result_dispose(kb_result *result);

/* Check a bundle.json and put its known keys in order. Faults are KB_EINPUT or KB_EVERSION. */
kb_status kb_meta_read(json_t **out, const json_t *in, kb_error *err);

/* Its first step, which finds out whether this version can read it at all. */
kb_status kb_meta_check_version(const json_t *in, kb_error *err);

/* Whether kbundle made the measurement itself, rather than importing it. */
bool kb_result_is_measured(const kb_result *result);
bool kb_result_has_protocol(const kb_result *result); /* an imported one may have just a margin */
const json_t *kb_result_device(const kb_result *result);
bool kb_result_on_cpu(const kb_result *result);
const char *kb_result_title(const kb_result *result);
const char *kb_result_status(const kb_result *result);
const char *kb_result_correctness(const kb_result *result);
kb_figures kb_result_figures(const kb_result *result);
kb_calibration kb_result_calibration(const kb_result *result);

#endif
