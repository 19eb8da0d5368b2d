#include "cli/cli.h"

static int load_key(kb_trust *out, const cli_args *args)
{
	const char *file = args->value[OPT_PUBLIC_KEY], *text = args->value[OPT_KEY_TEXT];
	kb_pubkey *key = NULL;
	kb_error err;

	if (file != NULL && text != NULL) {
		cli_say("give the key with -p or with -P, not both");
		return EXIT_UNCHECKED;
	}
	if (text != NULL && kb_pubkey_parse(&key, text, &err) != KB_OK) {
		cli_say("the value of -P %s", err.message);
		return EXIT_UNCHECKED;
	}
	if (file != NULL && kb_pubkey_load(&key, file, &err) != KB_OK)
		return cli_fail(&err);
	out->key = key;
	return kb_trust_check(out, &err) == KB_OK ? EXIT_OK : cli_fail(&err);
}

static int load_endorsements(kb_endorsements **out, const cli_args *args)
{
	const char *signature = args->value[OPT_SSH_SIGNATURE], *keys = args->value[OPT_SSH_KEYS];
	const char *stamp = args->value[OPT_TIMESTAMP], *certificates = args->value[OPT_TIMESTAMP_CA];
	kb_error err;

	if ((signature == NULL) != (keys == NULL)) {
		cli_say("give --ssh-signature together with --ssh-keys, the public keys that you know to be the author's");
		return EXIT_UNCHECKED;
	}
	if ((stamp == NULL) != (certificates == NULL)) {
		cli_say("give --timestamp together with --timestamp-ca, the certificates of the authorities that you trust");
		return EXIT_UNCHECKED;
	}
	if (signature == NULL && stamp == NULL)
		return EXIT_OK;
	if (kb_endorsements_new(out, &err) == KB_OK &&
	    (signature == NULL || kb_endorsements_add_ssh(*out, signature, keys, &err) == KB_OK) &&
	    (stamp == NULL || kb_endorsements_add_timestamp(*out, stamp, certificates, &err) == KB_OK))
		return EXIT_OK;
	/* No bundle is opened after this, so each gets its line of JSON here. */
	for (int i = 0; i < args->count; i++)
		cli_json(args, args->operands[i], NULL, cli_status_of(&err), &err, NULL);
	return cli_fail(&err);
}

int cli_trust_load(cli_trust *out, const cli_args *args)
{
	int status;

	*out = (cli_trust){.cited = {.id = args->value[OPT_ID], .clones = args->list[OPT_REPO]}};
	status = load_key(&out->cited, args);
	return status == EXIT_OK ? load_endorsements(&out->endorsements, args) : status;
}

void cli_trust_dispose(cli_trust *trust)
{
	kb_pubkey_free((kb_pubkey *)trust->cited.key);
	kb_endorsements_free(trust->endorsements);
}

kb_status cli_trust_open(kb_bundle **out, kb_audit *audit, const char *path, const cli_trust *trust, kb_error *err)
{
	kb_status rc = kb_bundle_open(out, audit, path, trust != NULL ? &trust->cited : NULL, err);

	if (rc == KB_OK && trust != NULL && trust->endorsements != NULL &&
	    (rc = kb_endorsements_check(*out, audit, trust->endorsements, err)) != KB_OK) {
		kb_bundle_free(*out);
		*out = NULL;
	}
	return rc;
}
