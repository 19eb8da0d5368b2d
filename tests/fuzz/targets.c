/* libFuzzer targets for kbundle's own parsers. TARGET names one, and SCRATCH an empty folder. */
#include "archive/layout.h"
#include "archive/manifest.h"
#include "archive/signature.h"
#include "endorse/signers.h"
#include "endorse/ssh_signature.h"
#include "endorse/timestamp.h"
#include "env/files.h"
#include "formats/output.h"
#include "init/command/trial.h"
#include "model/description.h"
#include "model/paths.h"
#include "pack/payload.h"
#include "proof/object.h"
#include "runner/audit.h"
#include "runner/outputs.h"
#include "spec/matrix.h"
#include "spec/spec.h"
#include "verify/bundle.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Between the parts of an input; seeds.py knows it too. */
#define DIVIDER "\n\f\f\n"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *scratch;
static kb_error err;

/* Cut the next part off `rest`. */
static kb_file next_part(kb_buf *rest)
{
	char *end = memmem(rest->data, rest->len, DIVIDER, strlen(DIVIDER));
	kb_file part = {
	        .path = "part", .data = rest->data, .size = end != NULL ? (size_t)(end - rest->data) : rest->len};
	size_t used = part.size + (end != NULL ? strlen(DIVIDER) : 0);

	part.data[part.size] = '\0';
	rest->data += used;
	rest->len -= used;
	return part;
}

static const char *saved(const char *name, kb_buf input)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof path, "%s/%s", scratch, name);
	unlink(path);
	if (kb_file_write(scratch, name, input.data, input.len, false, &err) != KB_OK)
		abort();
	return path;
}

static kb_options signing(void)
{
	static char folder[PATH_MAX];
	static kb_seckey *key;

	if (key == NULL && kb_seckey_generate(&key, &err) != KB_OK)
		abort();
	snprintf(folder, sizeof folder, "%s/made", scratch);
	kb_folder_remove(folder);
	return (kb_options){.size = sizeof(kb_options), .key = key, .output_folder = folder};
}

static void manifests(kb_buf input)
{
	kb_manifest manifest = {0};
	kb_list names = {0};

	if (kb_manifest_parse(&manifest, &(kb_file){.path = "m", .data = input.data, .size = input.len}, &err) == KB_OK)
		for (size_t i = 0; i < manifest.count; i++) {
			if (kb_manifest_find(&manifest, manifest.entries[i].path) != manifest.entries[i].sha256)
				abort();
			if (kb_name_check(manifest.entries[i].path, &err) == KB_OK)
				kb_list_add(&names, manifest.entries[i].path);
		}
	kb_names_check_distinct(&names, &err);
	kb_list_dispose(&names);
	kb_manifest_dispose(&manifest);
}

static kb_status no_password(char *out, size_t size, void *context, kb_error *error)
{
	(void)context;
	snprintf(out, size, "none");
	return kb_fail(error, KB_EINPUT, "there is no password");
}

/* A public key, a signature, its message and its comment; or a secret key. */
static void keys(kb_buf input)
{
	kb_seckey *secret = NULL;
	kb_file parts[4];
	kb_pubkey key;

	kb_seckey_load(&secret, saved("key", input), no_password, NULL, &err);
	kb_seckey_free(secret);
	for (size_t i = 0; i < KB_COUNT(parts); i++)
		parts[i] = next_part(&input);
	if (kb_pubkey_read(&key, parts[0].data, &err) == KB_OK)
		kb_signature_check(&parts[1], &parts[2], parts[3].data, &key, &err);
}

/* A path, then objects. Each is named after its hash, and a commit is made for the last. */
static void git(kb_buf input)
{
	char id[KB_SHA1_HEX + 1] = "", name[64], commit[64];
	kb_file path = next_part(&input);
	kb_objects objects = {0};
	kb_fileset files = {0};
	kb_tree_entry entry;

	for (bool is_last = false; !is_last;) {
		kb_file body;

		is_last = input.len == 0;
		body = is_last ? (kb_file){.data = commit,
		                           .size = (size_t)snprintf(commit, sizeof commit, "tree %s\n", id)}
		               : next_part(&input);
		kb_git_id(id, kb_text_starts(body.data, "tree ") ? "commit" : "tree", body.data, body.size, &err);
		snprintf(name, sizeof name, KB_GIT_OBJECTS "%s", id);
		kb_fileset_put(&files, name, body.data, body.size, &err);
	}
	if (kb_objects_load(&objects, &files, &err) == KB_OK)
		kb_objects_resolve(&entry, &objects, id, path.data, &err);
	kb_objects_dispose(&objects);
	kb_fileset_dispose(&files);
}

static void specs(kb_buf input)
{
	json_t *written, *cases = NULL;
	kb_settings settings = {0};

	if (kb_spec_parse(&written, saved(KB_SPEC_NAME, input), &err) == KB_OK &&
	    (json_object_get(written, "matrix") == NULL || kb_matrix_expand(&cases, written, &err) == KB_OK))
		for (size_t i = 0; i < 4; i++) {
			json_t *one = cases != NULL ? json_array_get(cases, i) : written;
			kb_spec spec;

			if (one != NULL)
				kb_spec_read(&spec, one, &settings, "folder", i == 3, &settings.arena, &err);
		}
	json_decref(written);
	json_decref(cases);
	kb_settings_dispose(&settings);
}

static void ignore_row(const char *label, const char *text, void *context)
{
	(void)label, (void)text, (void)context;
}

/* What kbundle signed must open, and pass through every view. */
static void view(const kb_written *written, const kb_error *error, void *context)
{
	static const char *const formats[] = {"bibtex",   "biblatex", "text",        "cff",  "zenodo",
	                                      "appendix", "csv",      "kernelindex", "latex"};
	kb_options options = KB_OPTIONS_INIT;
	kb_catalog *catalog;
	kb_bundle *bundle;
	char *text;

	(void)error, (void)context;
	if (written == NULL)
		return;
	if (kb_bundle_open(&bundle, NULL, written->path, NULL, &err) != KB_OK ||
	    kb_catalog_open(&catalog, (const kb_bundle *const *)&bundle, 1, &options, &err) != KB_OK) {
		fprintf(stderr, "%s\n", err.message);
		abort();
	}
	kb_bundle_describe(bundle, ignore_row, NULL, &err);
	kb_catalog_report(&text, catalog, &err);
	for (size_t i = 0; i < KB_COUNT(formats); i++) {
		options.format = formats[i];
		free(text);
		if (kb_catalog_export(&text, catalog, &options, &err) != KB_OK)
			kb_bundle_cite(&text, bundle, &options, &err);
	}
	free(text);
	kb_catalog_free(catalog);
	kb_bundle_free(bundle);
}

static void records(kb_buf input)
{
	kb_options options = signing();

	kb_import(saved("record.json", input), &options, view, NULL, &err);
}

/* A FlashInfer-Bench trace, its definition, its solution and a safetensors file. */
static void traces(kb_buf input)
{
	static const char *const names[] = {"set/traces/t.jsonl", "set/definitions/d.json", "set/solutions/s.json",
	                                    "set/blob"};
	kb_options options = signing();
	char folder[PATH_MAX];

	for (size_t i = 0; i < KB_COUNT(names); i++) {
		kb_file part = next_part(&input);

		saved(names[i], (kb_buf){.data = part.data, .len = part.size});
	}
	snprintf(folder, sizeof folder, "%s/set", scratch);
	kb_import(folder, &options, view, NULL, &err);
}

static void harness(kb_buf input)
{
	static const char *const formats[] = {"nvbench", "google-benchmark"};
	kb_execution run = {.result.plan.protocol.samples = 4};

	for (size_t i = 0; i < KB_COUNT(formats); i++) {
		kb_program_cases cases = {0};

		kb_output_read_cases(&cases, formats[i], &input, (kb_output_place){scratch, ""}, &err);
		kb_program_dispose(&cases);
	}
	snprintf(run.space.sandbox.work, sizeof run.space.sandbox.work, "%s", scratch);
	saved("outputs/audit.json", input);
	saved("outputs/samples", input);
	kb_audit_judge(&run, "in the spec", &err);
	kb_outputs_take_samples(&run, &err);
	kb_lines_format.read_launch(&run.result.samples, &input, "the output", 1000, &err);
	kb_result_dispose(&run.result);
}

/* A spec's "command" and what its program printed; then the source of a benchmark and a build file, for init. */
static void output(kb_buf input)
{
	static const char *const sources[][2] = {{"code/bench.cu", "code/CMakeLists.txt"},
	                                         {"code/bench.py", "code/setup.py"},
	                                         {"code/bench.c", "code/Makefile"}};
	kb_file keys = next_part(&input), printed = next_part(&input), source = next_part(&input);
	const char *const *names = sources[source.size % KB_COUNT(sources)];
	kb_options options = {.size = sizeof options, .force = true};
	json_t *command = json_loads(keys.data, 0, NULL);
	char folder[PATH_MAX];
	kb_project project = {0};
	kb_written written;
	const char *size;

	if (command != NULL)
		kb_trial_read(&size, &project, command, (kb_sample){"sample", printed.data}, &err);
	kb_arena_dispose(&project.arena);
	json_decref(command);
	snprintf(folder, sizeof folder, "%s/code", scratch);
	kb_folder_remove(folder);
	saved(names[0], (kb_buf){.data = source.data, .len = source.size});
	saved(names[1], input);
	kb_init(&written, folder, &options, &err);
	options.sample = saved("sample", (kb_buf){.data = printed.data, .len = printed.size});
	kb_init(&written, folder, &options, &err);
}

static void want(kb_wanted *wanted, kb_result *run, kb_file text)
{
	json_t *description = json_loads(text.data, JSON_DECODE_INT_AS_REAL, NULL);

	if (json_is_object(description) && kb_description_read(run, description, &err) == KB_OK &&
	    kb_wanted_add(wanted, run, NULL, (kb_listener){0}, &err) == KB_OK)
		kb_env_write_files(scratch, wanted, "sha256:", NULL, &err);
	json_decref(description);
}

/* The bundle.json of two runs, from whose locks and versions kbundle env writes its files. */
static void locks(kb_buf input)
{
	kb_result first = {0}, second = {0};
	kb_wanted wanted = {0};

	want(&wanted, &first, next_part(&input));
	want(&wanted, &second, next_part(&input));
	kb_arena_dispose(&wanted.arena);
	kb_result_dispose(&first);
	kb_result_dispose(&second);
}

/* The seeds endorse only this message, so one of any other is a forgery. */
static void require_signed(kb_buf message)
{
	if (message.len != strlen("endorsed") || !kb_text_equal(message.data, "endorsed"))
		abort();
}

/* A signature, the reader's keys and the message. The signature is the bare bytes, which base64 would hide. */
static void ssh(kb_buf input)
{
	kb_file bytes = next_part(&input), keys = next_part(&input);
	size_t size = sodium_base64_encoded_len(bytes.size, sodium_base64_VARIANT_ORIGINAL);
	kb_ssh_signature signature = {0}, as_text = {0};
	char *base64 = malloc(size);
	kb_signers signers = {0};
	const kb_signer *signer;
	kb_arena arena = {0};
	kb_buf text = {0};

	kb_buf_printf(
	        &text, "-----BEGIN SSH SIGNATURE-----\n%s\n-----END SSH SIGNATURE-----\n",
	        sodium_bin2base64(base64, size, (uint8_t *)bytes.data, bytes.size, sodium_base64_VARIANT_ORIGINAL));
	kb_ssh_signature_parse(&as_text, keys.data, &err);
	kb_signers_parse(&signers, keys.data, &arena, &err);
	if (kb_ssh_signature_parse(&signature, text.data, &err) == KB_OK) {
		kb_signers_find(&signer, &signers, signature.key, 1800000000, &err);
		if (kb_ssh_signature_check(&signature, kb_wire_of(&input), &err) == KB_OK)
			require_signed(input);
	}
	kb_buf_dispose(&signature.bytes);
	kb_buf_dispose(&as_text.bytes);
	kb_buf_dispose(&text);
	kb_arena_dispose(&arena);
	free(base64);
}

/* A response, the reader's certificates and the message. */
static void timestamps(kb_buf input)
{
	kb_file der = next_part(&input), pem = next_part(&input);
	kb_timestamp stamp = {0};
	kb_stamped stamped;

	if (kb_timestamp_parse(&stamp, &(kb_buf){.data = der.data, .len = der.size}, &err) == KB_OK &&
	    kb_timestamp_trust(&stamp, &(kb_buf){.data = pem.data, .len = pem.size}, &err) == KB_OK &&
	    kb_timestamp_check(&stamped, &stamp, &input, &err) == KB_OK)
		require_signed(input);
	kb_timestamp_dispose(&stamp);
}

static void reader(kb_buf input)
{
	kb_bundle *bundle;

	kb_bundle_open(&bundle, NULL, saved("bundle", input), NULL, &err);
	kb_bundle_free(bundle);
}

/* Paths and contents in turn: what the reader meets once a liar has signed them. */
static void payload(kb_buf input)
{
	kb_fileset files = {.want = kb_bundle_want};
	kb_options options = signing();
	kb_written written;

	while (input.len > 0) {
		kb_file path = next_part(&input), content = next_part(&input);

		if (kb_text_starts(path.data, KB_PAYLOAD) && !kb_name_is_ignored(path.data))
			kb_fileset_put(&files, path.data, content.data, content.size, &err);
	}
	if (kb_payload_write(&written, &files, kb_destination_of(&options), &err) == KB_OK)
		view(&written, NULL, NULL);
	kb_fileset_dispose(&files);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct {
		const char *name;
		void (*run)(kb_buf input);
	} targets[] = {{"manifests", manifests}, {"keys", keys},       {"git", git},       {"specs", specs},
	               {"records", records},     {"harness", harness}, {"reader", reader}, {"payload", payload},
	               {"traces", traces},       {"output", output},   {"ssh", ssh},       {"timestamps", timestamps},
	               {"locks", locks}};
	const char *name = getenv("TARGET");
	char *copy = calloc(size + 1, 1);
	size_t i = 0;

	while (name != NULL && i < KB_COUNT(targets) && !kb_text_equal(name, targets[i].name))
		i++;
	if (name == NULL || i == KB_COUNT(targets) || (scratch = getenv("SCRATCH")) == NULL || copy == NULL)
		abort();
	memcpy(copy, data, size);
	targets[i].run((kb_buf){.data = copy, .len = size});
	free(copy);
	return 0;
}
