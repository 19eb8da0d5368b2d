/* Making the files beside a bundle that give it a name and a date. The user's own ssh-keygen holds the secret. */
#include "archive/layout.h"
#include "base/options.h"
#include "base/output.h"
#include "base/text.h"
#include "endorse/ssh_signature.h"
#include "endorse/timestamp.h"
#include "process/attended.h"
#include "process/process.h"
#include "verify/bundle.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Any authority will do. This one is free and needs no account. */
#define DEFAULT_AUTHORITY "http://timestamp.digicert.com"

static void strip_endings(char *name)
{
	static const char *const endings[] = {".gz", ".zst", ".xz", ".tgz", ".tar"};

	for (size_t i = 0; i < KB_COUNT(endings); i++)
		if (kb_text_ends(name, endings[i]) && strlen(name) > strlen(endings[i]))
			name[strlen(name) - strlen(endings[i])] = '\0';
}

/* For runs/a.tar.zst it is runs/a and `ending`. It is never inside an unpacked bundle, which would then fail. */
static kb_status place(kb_written *out, const kb_bundle *bundle, const char *ending, const kb_options *options,
                       kb_error *err)
{
	char stem[PATH_MAX], real[PATH_MAX], folder[PATH_MAX];
	const char *chosen = options->output_folder;

	*out = (kb_written){0};
	if (bundle->collection != NULL)
		return kb_fail(err, KB_EINPUT, "%s: is a member; endorse its collection", bundle->path);
	snprintf(stem, sizeof stem, "%s", bundle->path);
	if (kb_path_is_folder(bundle->path) && realpath(bundle->path, stem) == NULL)
		return kb_fail_errno(err, bundle->path);
	if (chosen != NULL && realpath(chosen, real) == NULL && realpath(kb_path_parent(folder, chosen), real) == NULL)
		real[0] = '\0';
	if (chosen != NULL && kb_path_is_folder(stem) && kb_path_within(real, stem))
		return kb_fail(err, KB_EINPUT, "%s: lies inside the bundle, which must not change", chosen);
	strip_endings(stem);
	if (snprintf(out->path, sizeof out->path, "%s%s%s%s", kb_text_or(chosen, ""), chosen != NULL ? "/" : "",
	             chosen != NULL ? kb_path_name(stem) : stem, ending) >= (int)sizeof out->path)
		return kb_fail(err, KB_EINPUT, "%s: the path is too long", stem);
	memcpy(out->id, bundle->id, sizeof out->id);
	return KB_OK;
}

static kb_status sign(kb_buf *out, const kb_buf *manifest, const char *key, kb_error *err)
{
	char program[PATH_MAX], scratch[PATH_MAX], path[PATH_MAX];
	char *const argv[] = {program, "-q", "-Y", "sign", "-n", KB_SSH_NAMESPACE, "-f", (char *)key, path, NULL};
	kb_status rc;

	if (access(key, R_OK) != 0)
		return kb_fail_errno(err, key);
	if (!kb_program_find(program, "ssh-keygen"))
		return kb_fail(err, KB_ETOOL, "there is no ssh-keygen on PATH; install OpenSSH 8.1 or later");
	KB_PASS(kb_scratch_make(scratch, err));
	KB_TRY(kb_path_join(path, scratch, KB_TAG_MANIFEST, err));
	KB_TRY(kb_file_write(scratch, KB_TAG_MANIFEST, manifest->data, manifest->len, false, err));
	if ((rc = kb_process_attend(argv, err)) == KB_ETOOL)
		rc = kb_fail(err, KB_ETOOL,
		             "%s: ssh-keygen did not sign with it; it needs OpenSSH 8.1 or later, and a private key or "
		             "the .pub file of a key in ssh-agent",
		             key);
	KB_TRY(rc);
	rc = kb_file_read_beneath(out, scratch, KB_TAG_MANIFEST ".sig", KB_MIB, err);
done:
	kb_folder_remove(scratch);
	return rc;
}

kb_status kb_endorse_ssh(kb_written *out, const kb_bundle *bundle, const char *key, const kb_options *given,
                         kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	kb_ssh_signature signature = {0};
	kb_buf text = {0}, manifest;
	kb_status rc;

	KB_TRY(place(out, bundle, ".sig", &options, err));
	manifest = kb_bundle_endorsed_text(bundle);
	KB_TRY(sign(&text, &manifest, key, err));
	/* Nothing is written that a reader could not check. */
	if ((rc = kb_ssh_signature_parse(&signature, kb_buf_text(&text), err)) == KB_OK)
		rc = kb_ssh_signature_check(&signature, kb_wire_of(&manifest), err);
	KB_TRY(kb_within(rc, err, "the signature by %s", key));
	rc = kb_output_save(out->path, &text, options.force, err);
done:
	if (rc != KB_OK)
		*out = (kb_written){0};
	kb_buf_dispose(&signature.bytes);
	kb_buf_dispose(&text);
	return rc;
}

/* curl takes a word that starts with a hyphen for an option, or for its own output. */
static void put_path(kb_buf *out, const char *prefix, const char *path, const char *ending)
{
	kb_buf word = {0};

	kb_buf_printf(&word, "%s%s%.*s%s", prefix, path[0] == '-' ? "./" : "", (int)(strlen(path) - strlen(ending)),
	              path, ending);
	kb_text_put_quoted(out, kb_buf_text(&word));
	out->failed |= word.failed;
	kb_buf_dispose(&word);
}

kb_status kb_endorse_timestamp_request(kb_written *out, char **command, const kb_bundle *bundle,
                                       const kb_options *given, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	const char *url = kb_text_or(options.url, DEFAULT_AUTHORITY);
	kb_buf request = {0}, line = {0}, manifest;
	kb_status rc;

	*command = NULL;
	if (!kb_text_starts(url, "http://") && !kb_text_starts(url, "https://"))
		KB_TRY(kb_fail(err, KB_EINPUT, "--url: %s: must start with https:// or http://", url));
	KB_TRY(place(out, bundle, ".tsq", &options, err));
	manifest = kb_bundle_endorsed_text(bundle);
	KB_TRY(kb_timestamp_request(&request, &manifest, err));
	kb_buf_puts(&line, "curl -fsS -H 'Content-Type: application/timestamp-query' --data-binary ");
	put_path(&line, "@", out->path, ".tsq");
	kb_buf_puts(&line, " -o ");
	put_path(&line, "", out->path, ".tsr");
	kb_buf_puts(&line, " ");
	kb_text_put_quoted(&line, url);
	KB_TRY(kb_buf_check(&line, err));
	KB_TRY(kb_output_save(out->path, &request, options.force, err));
	*command = line.data;
	line = (kb_buf){0};
done:
	if (rc != KB_OK)
		*out = (kb_written){0};
	kb_buf_dispose(&request);
	kb_buf_dispose(&line);
	return rc;
}
