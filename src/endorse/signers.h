/*
 * The SSH keys that a reader trusts: an allowed_signers file as ssh-keygen(1) describes it, a plain list of public
 * keys, or the JSON list that the API of a code host gives.
 */
#ifndef KB_ENDORSE_SIGNERS_H
#define KB_ENDORSE_SIGNERS_H

#include "base/arena.h"
#include "endorse/wire.h"

#include <time.h>

typedef struct {
	const char *name; /* the principals; NULL in a plain list */
	kb_wire key;
	bool is_authority;      /* it signs certificates, and so no bundles */
	bool is_for_other_uses; /* its namespaces leave kbundle's out */
	time_t after, before;   /* 0 if there is no such limit */
} kb_signer;

typedef KB_ARRAY(kb_signer) kb_signers;

/* KB_EINPUT, with the line, if anything in `text` cannot be read, or if it holds no key. */
kb_status kb_signers_parse(kb_signers *out, const char *text, kb_arena *arena, kb_error *err);

/* The entry that allows `key` to sign at the time `now`. Without one it is KB_ETRUST. */
kb_status kb_signers_find(const kb_signer **out, const kb_signers *signers, kb_wire key, time_t now, kb_error *err);

#endif
