#include "endorse/timestamp.h"

#include "archive/layout.h"
#include "base/text.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>

kb_status kb_timestamp_trust(kb_timestamp *self, const kb_buf *pem, kb_error *err)
{
	BIO *text = BIO_new_mem_buf(kb_buf_text(pem), (int)pem->len);
	X509 *certificate = NULL;
	bool is_at_end;

	ERR_clear_error();
	self->trusted = sk_X509_new_null();
	/* The empty password keeps libcrypto from asking for one. */
	while (text != NULL && (certificate = PEM_read_bio_X509_AUX(text, NULL, NULL, "")) != NULL &&
	       sk_X509_push(self->trusted, certificate) > 0)
		continue;
	is_at_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
	ERR_clear_error();
	X509_free(certificate);
	BIO_free(text);
	if (!is_at_end)
		return kb_fail(err, KB_EINPUT, "certificate %d is damaged", sk_X509_num(self->trusted) + 1);
	if (sk_X509_num(self->trusted) <= 0)
		return kb_fail(err, KB_EINPUT,
		               "holds no PEM certificate; a binary one is converted by openssl x509 -inform DER");
	return KB_OK;
}

kb_status kb_timestamp_parse(kb_timestamp *self, const kb_buf *der, kb_error *err)
{
	const uint8_t *start = (const uint8_t *)kb_buf_text(der);
	TS_RESP *response = d2i_TS_RESP(NULL, &(const uint8_t *){start}, (long)der->len);
	long status = response != NULL ? ASN1_INTEGER_get(TS_STATUS_INFO_get0_status(TS_RESP_get_status_info(response)))
	                               : TS_STATUS_GRANTED;

	self->token = response != NULL ? PKCS7_dup(TS_RESP_get_token(response))
	                               : d2i_PKCS7(NULL, &(const uint8_t *){start}, (long)der->len);
	TS_RESP_free(response);
	if (status != TS_STATUS_GRANTED && status != TS_STATUS_GRANTED_WITH_MODS)
		return kb_fail(err, KB_ESIGNATURE, "is the authority's refusal; openssl ts -reply -text shows why");
	/* libcrypto follows the pointers of signed data without looking. */
	if (self->token != NULL && PKCS7_type_is_signed(self->token) && self->token->d.sign != NULL)
		self->statement = PKCS7_to_TS_TST_INFO(self->token);
	if (self->statement == NULL || TS_TST_INFO_get_version(self->statement) != 1)
		return kb_fail(err, KB_ESIGNATURE, "is not an RFC 3161 time stamp, or is damaged");
	return KB_OK;
}

static kb_status check_imprint(TS_MSG_IMPRINT *imprint, const kb_buf *message, kb_error *err)
{
	const ASN1_OCTET_STRING *stated = TS_MSG_IMPRINT_get_msg(imprint);
	uint8_t digest[EVP_MAX_MD_SIZE];
	const ASN1_OBJECT *name;
	const EVP_MD *hash;
	unsigned len;

	X509_ALGOR_get0(&name, NULL, NULL, TS_MSG_IMPRINT_get_algo(imprint));
	if ((hash = EVP_get_digestbyobj(name)) == NULL ||
	    EVP_Digest(kb_buf_text(message), message->len, digest, &len, hash, NULL) != 1 || len < SHA_DIGEST_LENGTH ||
	    ASN1_STRING_length(stated) != (int)len || memcmp(ASN1_STRING_get0_data(stated), digest, len) != 0)
		return kb_fail(err, KB_ETRUST, "is not a time stamp of this bundle's " KB_TAG_MANIFEST);
	return KB_OK;
}

/* Each certificate that the reader gave is trusted, be it a root or not. */
static X509_STORE *store_at(STACK_OF(X509) * trusted, time_t when)
{
	X509_STORE *store = X509_STORE_new();

	for (int i = 0; store != NULL && i < sk_X509_num(trusted); i++)
		X509_STORE_add_cert(store, sk_X509_value(trusted, i));
	if (store != NULL) {
		X509_VERIFY_PARAM_set_time(X509_STORE_get0_param(store), when);
		X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
	}
	return store;
}

static void write_subject(char *out, int size, const X509 *certificate)
{
	BIO *text = BIO_new(BIO_s_mem());

	if (text != NULL && X509_NAME_print_ex(text, X509_get_subject_name(certificate), 0,
	                                       XN_FLAG_ONELINE & ~(ASN1_STRFLGS_ESC_MSB | XN_FLAG_SPC_EQ)) >= 0)
		BIO_gets(text, out, size);
	BIO_free(text);
}

/* The last error has the detail, such as "Verify error:self-signed certificate in certificate chain". */
static kb_status unverified(kb_error *err)
{
	const char *detail = "";
	unsigned long code = ERR_peek_last_error_line_data(NULL, NULL, &detail, &(int){0});
	const char *reason = ERR_reason_error_string(code);

	if (ERR_GET_REASON(code) == TS_R_SIGNATURE_FAILURE)
		return kb_fail(err, KB_ETRUST, "the authority's signature does not hold; get a fresh copy");
	if (ERR_GET_LIB(code) == ERR_LIB_PKCS7 && ERR_GET_REASON(code) == PKCS7_R_SIGNER_CERTIFICATE_NOT_FOUND)
		return kb_fail(err, KB_EINPUT,
		               "does not carry the certificate of its signer, which the authority publishes; "
		               "add that to your certificates, or ask again with openssl ts -query -cert");
	return kb_fail(err, KB_ETRUST,
	               "is not from an authority that your certificates vouch for at its time (%s); "
	               "if you trust its authority, get that one's root certificate",
	               kb_text_or(detail, kb_text_or(reason, "libcrypto gives no reason")));
}

kb_status kb_timestamp_check(kb_stamped *out, const kb_timestamp *self, const kb_buf *message, kb_error *err)
{
	X509_STORE *store = NULL;
	X509 *signer = NULL;
	struct tm when;
	kb_status rc;

	*out = (kb_stamped){0};
	KB_TRY(check_imprint(TS_TST_INFO_get_msg_imprint(self->statement), message, err));
	if (ASN1_TIME_to_tm(TS_TST_INFO_get_time(self->statement), &when) != 1)
		KB_TRY(kb_fail(err, KB_ESIGNATURE, "its time is malformed"));
	if ((store = store_at(self->trusted, timegm(&when))) == NULL)
		KB_TRY(kb_fail_memory(err));
	/* A token need not carry its signer's certificate, so the reader's are searched for that too. */
	if (TS_RESP_verify_signature(self->token, self->trusted, store, &signer) != 1)
		KB_TRY(unverified(err));
	strftime(out->time, sizeof out->time, "%Y-%m-%d %H:%M:%S UTC", &when);
	write_subject(out->authority, sizeof out->authority, signer);
done:
	ERR_clear_error();
	X509_free(signer);
	X509_STORE_free(store);
	return rc;
}

void kb_timestamp_dispose(kb_timestamp *self)
{
	sk_X509_pop_free(self->trusted, X509_free);
	PKCS7_free(self->token);
	TS_TST_INFO_free(self->statement);
}

kb_status kb_timestamp_request(kb_buf *out, const kb_buf *message, kb_error *err)
{
	uint8_t digest[SHA256_DIGEST_LENGTH], *der = NULL;
	TS_MSG_IMPRINT *imprint = TS_MSG_IMPRINT_new();
	X509_ALGOR *hash = X509_ALGOR_new();
	TS_REQ *request = TS_REQ_new();
	int len = 0;

	if (imprint != NULL && hash != NULL && request != NULL &&
	    SHA256((const uint8_t *)kb_buf_text(message), message->len, digest) != NULL &&
	    X509_ALGOR_set0(hash, OBJ_nid2obj(NID_sha256), V_ASN1_NULL, NULL) &&
	    TS_MSG_IMPRINT_set_algo(imprint, hash) && TS_MSG_IMPRINT_set_msg(imprint, digest, sizeof digest) &&
	    TS_REQ_set_version(request, 1) && TS_REQ_set_msg_imprint(request, imprint) &&
	    TS_REQ_set_cert_req(request, 1) && (len = i2d_TS_REQ(request, &der)) > 0)
		kb_buf_add(out, der, (size_t)len);
	OPENSSL_free(der);
	TS_REQ_free(request);
	X509_ALGOR_free(hash);
	TS_MSG_IMPRINT_free(imprint);
	return len > 0 ? kb_buf_check(out, err) : kb_fail(err, KB_ESYSTEM, "libcrypto cannot write the request");
}
