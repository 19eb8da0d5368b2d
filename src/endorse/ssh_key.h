/* SSH public keys in their binary form, and the check of a signature by each type. libcrypto and libsodium do the sums.
 */
#ifndef KB_ENDORSE_SSH_KEY_H
#define KB_ENDORSE_SSH_KEY_H

#include "endorse/wire.h"

#define KB_SSH_FINGERPRINT_SIZE 64

/* As ssh-keygen -l prints it. Returns `out`. */
char *kb_ssh_fingerprint(char out[KB_SSH_FINGERPRINT_SIZE], kb_wire key);

/* KB_ETRUST unless `signature` is that key's for `message`, and KB_EINPUT for a DSA key or a certificate. */
kb_status kb_ssh_key_verify(kb_wire key, kb_wire signature, kb_wire message, kb_error *err);

#endif
