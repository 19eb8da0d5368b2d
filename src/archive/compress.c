#include "archive/compress.h"

#include "base/error.h"

#include "base/platform.h"
#include "base/text.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

/* These keep zstd within the bound on memory. Its bytes do not depend on the number of workers. */
enum { WORKERS_MAX = 4, JOB_BYTES = 2 << 20, GZIP_MEMORY_LEVEL = 8 };

struct kb_encoder {
	kb_sink output;
	z_stream gzip;
	ZSTD_CCtx *zstd; /* NULL for gzip */
	uint64_t taken, given;
	uint8_t buffer[KB_CHUNK];
};

kb_status kb_codec_parse(kb_codec *out, const char *name, kb_error *err)
{
	*out = name == NULL ? KB_PLAIN : kb_text_equal(name, "zstd") ? KB_ZSTD : KB_GZIP;
	return *out != KB_GZIP || kb_text_equal(name, "gzip")
	               ? KB_OK
	               : kb_fail(err, KB_EINPUT, "--compress %s: expected zstd or gzip", name);
}

const char *kb_codec_ending(kb_codec codec)
{
	return codec == KB_ZSTD ? ".zst" : codec == KB_GZIP ? ".gz" : "";
}

static kb_status emit(kb_encoder *self, size_t len, kb_error *err)
{
	self->given += len;
	if (self->zstd != NULL && kb_is_bomb(self->taken, self->given))
		return kb_fail(err, KB_ELIMIT,
		               "shrinks so much that a reader would take it for a bomb; use --compress gzip");
	return self->output.write(self->buffer, len, self->output.context, err);
}

static kb_status push_gzip(kb_encoder *self, const void *data, size_t len, int flush, kb_error *err)
{
	self->gzip.next_in = data;
	self->gzip.avail_in = (uInt)len;
	do {
		self->gzip.next_out = self->buffer;
		self->gzip.avail_out = sizeof self->buffer;
		if (deflate(&self->gzip, flush) == Z_STREAM_ERROR)
			return kb_fail(err, KB_ESYSTEM, "zlib cannot compress");
		KB_PASS(emit(self, sizeof self->buffer - self->gzip.avail_out, err));
	} while (self->gzip.avail_out == 0);
	return KB_OK;
}

static kb_status push_zstd(kb_encoder *self, const void *data, size_t len, ZSTD_EndDirective end, kb_error *err)
{
	ZSTD_inBuffer in = {data, len, 0};
	size_t left;

	do {
		ZSTD_outBuffer out = {self->buffer, sizeof self->buffer, 0};

		if (ZSTD_isError(left = ZSTD_compressStream2(self->zstd, &out, &in, end)))
			return kb_fail(err, KB_ESYSTEM, "zstd: %s", ZSTD_getErrorName(left));
		KB_PASS(emit(self, out.pos, err));
	} while (end == ZSTD_e_end ? left > 0 : in.pos < in.size);
	return KB_OK;
}

static kb_status push(const void *data, size_t len, void *context, kb_error *err)
{
	kb_encoder *self = context;

	self->taken += len;
	return self->zstd != NULL ? push_zstd(self, data, len, ZSTD_e_continue, err)
	                          : push_gzip(self, data, len, Z_NO_FLUSH, err);
}

/* A libzstd without threads refuses the last two settings, and works all the same. */
static bool start_zstd(kb_encoder *self)
{
	size_t cores = kb_core_count();

	if ((self->zstd = ZSTD_createCCtx()) == NULL)
		return false;
	ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_checksumFlag, 1);
	ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_nbWorkers, cores < WORKERS_MAX ? (int)cores : WORKERS_MAX);
	ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_jobSize, JOB_BYTES);
	return true;
}

kb_status kb_encoder_open(kb_encoder **out, kb_sink *plain, kb_codec codec, kb_sink output, kb_error *err)
{
	kb_encoder *self = *out = calloc(1, sizeof *self);

	if (self == NULL)
		return kb_fail_memory(err);
	self->output = output;
	*plain = (kb_sink){push, self};
	if (codec == KB_ZSTD)
		return start_zstd(self) ? KB_OK : kb_fail_memory(err);
	return deflateInit2(&self->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, GZIP_MEMORY_LEVEL,
	                    Z_DEFAULT_STRATEGY) == Z_OK
	               ? KB_OK
	               : kb_fail_memory(err);
}

kb_status kb_encoder_finish(kb_encoder *encoder, kb_error *err)
{
	return encoder->zstd != NULL ? push_zstd(encoder, "", 0, ZSTD_e_end, err)
	                             : push_gzip(encoder, "", 0, Z_FINISH, err);
}

void kb_encoder_free(kb_encoder *encoder)
{
	if (encoder == NULL)
		return;
	deflateEnd(&encoder->gzip);
	ZSTD_freeCCtx(encoder->zstd);
	free(encoder);
}
