/* RFC 3161 time stamps: an authority's signed statement that a message existed at some time. */
#ifndef KB_ENDORSE_TIMESTAMP_H
#define KB_ENDORSE_TIMESTAMP_H

#include "base/buf.h"
#include "base/digest.h"

#include <openssl/ts.h>

/* Starts as {0}. */
typedef struct {
	STACK_OF(X509) * trusted;
	PKCS7 *token;
	TS_TST_INFO *statement;
} kb_timestamp;

typedef struct {
	char time[32];       /* such as "2027-01-31 12:00:00 UTC" */
	char authority[256]; /* the subject of its certificate */
} kb_stamped;

/* KB_EINPUT unless `pem` holds at least one certificate. */
kb_status kb_timestamp_trust(kb_timestamp *self, const kb_buf *pem, kb_error *err);
/* KB_ESIGNATURE unless `der` is a response that grants a token, or such a token alone. */
kb_status kb_timestamp_parse(kb_timestamp *self, const kb_buf *der, kb_error *err);
/* KB_ETRUST unless it covers `message`, and its signer's chain was good at the time that it states. */
kb_status kb_timestamp_check(kb_stamped *out, const kb_timestamp *self, const kb_buf *message, kb_error *err);
void kb_timestamp_dispose(kb_timestamp *self);

/* What to send to an authority. It has no nonce, so one message always gives the same bytes. */
kb_status kb_timestamp_request(kb_buf *out, const kb_buf *message, kb_error *err);

#endif
