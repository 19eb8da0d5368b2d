/* Writing gzip and zstd. */
#ifndef KB_ARCHIVE_COMPRESS_H
#define KB_ARCHIVE_COMPRESS_H

#include "base/stream.h"

typedef enum { KB_PLAIN, KB_GZIP, KB_ZSTD, KB_XZ } kb_codec;

/* One that kbundle writes, by its name. NULL is KB_PLAIN. */
kb_status kb_codec_parse(kb_codec *out, const char *name, kb_error *err);
const char *kb_codec_ending(kb_codec codec);

/* Whether this much from so little is taken for a bomb. One layer of gzip never is. */
static inline bool kb_is_bomb(uint64_t plain, uint64_t compressed)
{
	return plain > (UINT64_C(256) << 20) && plain / 1100 > compressed;
}

typedef struct kb_encoder kb_encoder;

/* What `*plain` is given goes to `output` compressed, the last of it at kb_encoder_finish. */
kb_status kb_encoder_open(kb_encoder **out, kb_sink *plain, kb_codec codec, kb_sink output, kb_error *err);
kb_status kb_encoder_finish(kb_encoder *encoder, kb_error *err);
void kb_encoder_free(kb_encoder *encoder);

#endif
