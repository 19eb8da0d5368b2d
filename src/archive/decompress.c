#include "archive/decompress.h"

#include "archive/compress.h"
#include "base/error.h"

#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { LAYERS_MAX = 2, WINDOW_LOG_MAX = 27 };

/* One layer. It owns the layer that it reads from. */
struct kb_decoder {
	kb_decoder *outer;
	kb_source input;
	kb_codec codec;
	bool input_ended, at_boundary;
	z_stream gzip;
	ZSTD_DStream *zstd;
	lzma_stream xz;
	size_t at, len;
	uint64_t taken; /* from the input so far */
	uint8_t buffer[KB_CHUNK];
};

static kb_codec recognise(const uint8_t *data, size_t len)
{
	if (len >= 2 && memcmp(data, "\x1f\x8b", 2) == 0)
		return KB_GZIP;
	/* pzstd starts with a skippable frame. */
	if (len >= 4 && (memcmp(data, "\x28\xb5\x2f\xfd", 4) == 0 || memcmp(data, "\x50\x2a\x4d\x18", 4) == 0))
		return KB_ZSTD;
	return len >= 6 && memcmp(data, "\xfd\x37\x7a\x58\x5a\x00", 6) == 0 ? KB_XZ : KB_PLAIN;
}

bool kb_is_compressed(const void *data, size_t len)
{
	return recognise(data, len) != KB_PLAIN;
}

static kb_status refill(kb_decoder *layer, kb_error *err)
{
	const kb_decoder *file = layer;

	KB_PASS(kb_source_fill(layer->buffer, &layer->len, sizeof layer->buffer, layer->input, err));
	layer->at = 0;
	layer->input_ended = layer->len == 0;
	layer->taken += layer->len;
	while (file->outer != NULL)
		file = file->outer;
	if (kb_is_bomb(layer->taken, file->taken))
		return kb_fail(
		        err, KB_ELIMIT,
		        "grows by more than the limit of 1,100 times, as a decompression bomb would; if you trust it, decompress it first");
	return KB_OK;
}

static kb_status damaged(const char *name, kb_error *err)
{
	return kb_fail(err, KB_ECONTENTS, "the %s data is damaged or has bytes after its end; get a fresh copy", name);
}

static kb_status too_hungry(kb_error *err)
{
	return kb_fail(err, KB_ELIMIT, "decompressing needs too much memory; decompress the file first");
}

static kb_status step_gzip(void *data, size_t *got, size_t size, kb_decoder *layer, kb_error *err)
{
	z_stream *stream = &layer->gzip;
	int code;

	if (layer->at_boundary)
		inflateReset(stream);
	stream->next_in = layer->buffer + layer->at;
	stream->avail_in = (uInt)(layer->len - layer->at);
	stream->next_out = data;
	stream->avail_out = (uInt)size;
	code = inflate(stream, Z_NO_FLUSH);
	layer->at = layer->len - stream->avail_in;
	layer->at_boundary = code == Z_STREAM_END;
	*got = size - stream->avail_out;
	return code == Z_OK || code == Z_STREAM_END || code == Z_BUF_ERROR ? KB_OK : damaged("gzip", err);
}

static kb_status step_zstd(void *data, size_t *got, size_t size, kb_decoder *layer, kb_error *err)
{
	ZSTD_inBuffer in = {layer->buffer, layer->len, layer->at};
	ZSTD_outBuffer out = {data, size, 0};
	size_t code = ZSTD_decompressStream(layer->zstd, &out, &in);

	layer->at = in.pos;
	layer->at_boundary = code == 0;
	*got = out.pos;
	if (ZSTD_getErrorCode(code) == ZSTD_error_frameParameter_windowTooLarge)
		return too_hungry(err);
	return ZSTD_isError(code) ? damaged("zstd", err) : KB_OK;
}

static kb_status step_xz(void *data, size_t *got, size_t size, kb_decoder *layer, kb_error *err)
{
	lzma_stream *stream = &layer->xz;
	lzma_ret code;

	stream->next_in = layer->buffer + layer->at;
	stream->avail_in = layer->len - layer->at;
	stream->next_out = data;
	stream->avail_out = size;
	code = lzma_code(stream, layer->input_ended ? LZMA_FINISH : LZMA_RUN);
	layer->at = layer->len - stream->avail_in;
	layer->at_boundary = code == LZMA_STREAM_END;
	*got = size - stream->avail_out;
	if (code == LZMA_MEMLIMIT_ERROR)
		return too_hungry(err);
	return code == LZMA_OK || code == LZMA_STREAM_END ? KB_OK : damaged("xz", err);
}

static kb_status step_plain(void *data, size_t *got, size_t size, kb_decoder *layer, kb_error *err)
{
	(void)err;
	*got = layer->len - layer->at < size ? layer->len - layer->at : size;
	memcpy(data, layer->buffer + layer->at, *got);
	layer->at += *got;
	layer->at_boundary = true;
	return KB_OK;
}

static kb_status read_layer(void *data, size_t *got, size_t size, void *context, kb_error *err)
{
	static kb_status (*const steps[])(void *, size_t *, size_t, kb_decoder *, kb_error *) = {
	        [KB_PLAIN] = step_plain, [KB_GZIP] = step_gzip, [KB_ZSTD] = step_zstd, [KB_XZ] = step_xz};
	kb_decoder *layer = context;

	for (*got = 0; *got == 0;) {
		if (layer->at == layer->len && !layer->input_ended)
			KB_PASS(refill(layer, err));
		if (layer->input_ended && layer->at_boundary)
			break;
		KB_PASS(steps[layer->codec](data, got, size < KB_CHUNK ? size : KB_CHUNK, layer, err));
		if (*got == 0 && layer->input_ended && !layer->at_boundary)
			return kb_fail(err, KB_ECONTENTS,
			               "the compressed data is truncated or has bytes after its end; get a fresh copy");
	}
	return KB_OK;
}

static bool start_codec(kb_decoder *layer)
{
	switch (layer->codec) {
	case KB_GZIP:
		return inflateInit2(&layer->gzip, MAX_WBITS + 16) == Z_OK;
	case KB_ZSTD:
		layer->zstd = ZSTD_createDStream();
		return layer->zstd != NULL &&
		       !ZSTD_isError(ZSTD_DCtx_setParameter(layer->zstd, ZSTD_d_windowLogMax, WINDOW_LOG_MAX));
	case KB_XZ:
		return lzma_stream_decoder(&layer->xz, UINT64_C(1) << WINDOW_LOG_MAX, LZMA_CONCATENATED) == LZMA_OK;
	default:
		return true;
	}
}

kb_status kb_decoder_open(kb_decoder **out, kb_source *plain, kb_source input, kb_error *err)
{
	kb_status rc = KB_OK;

	*out = NULL;
	*plain = input;
	for (int depth = 0; depth <= LAYERS_MAX; depth++) {
		kb_decoder *layer = calloc(1, sizeof *layer);

		if (layer == NULL)
			KB_TRY(kb_fail_memory(err));
		layer->outer = *out;
		layer->input = *plain;
		*out = layer;
		*plain = (kb_source){read_layer, layer};
		KB_TRY(refill(layer, err));
		layer->codec = recognise(layer->buffer, layer->len);
		if (layer->codec == KB_PLAIN)
			return KB_OK;
		if (!start_codec(layer))
			KB_TRY(kb_fail_memory(err));
	}
	rc = kb_fail(err, KB_ELIMIT, "is compressed more than twice; decompress it first");
done:
	kb_decoder_free(*out);
	*out = NULL;
	return rc;
}

void kb_decoder_free(kb_decoder *decoder)
{
	if (decoder == NULL)
		return;
	kb_decoder_free(decoder->outer);
	inflateEnd(&decoder->gzip);
	ZSTD_freeDStream(decoder->zstd);
	lzma_end(&decoder->xz);
	free(decoder);
}
