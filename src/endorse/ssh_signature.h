/* The file that ssh-keygen -Y sign writes, as OpenSSH's PROTOCOL.sshsig lays it out. */
#ifndef KB_ENDORSE_SSH_SIGNATURE_H
#define KB_ENDORSE_SSH_SIGNATURE_H

#include "endorse/wire.h"

#define KB_SSH_NAMESPACE "kbundle"

/* Starts as {0}. The others point into `bytes`, which the caller disposes of. */
typedef struct {
	kb_buf bytes;
	kb_wire key, purpose, hash, signature;
} kb_ssh_signature;

/* KB_ESIGNATURE unless `text` is such a file, in kbundle's namespace. */
kb_status kb_ssh_signature_parse(kb_ssh_signature *out, const char *text, kb_error *err);

/* That its own key signed `message`, which says nothing about whose key that is. Fails as kb_ssh_key_verify does. */
kb_status kb_ssh_signature_check(const kb_ssh_signature *self, kb_wire message, kb_error *err);

#endif
