# The verifier as WebAssembly. page.py sets srcdir, version and debian.
include $(srcdir)/src/sources.mk
.DEFAULT_GOAL = verifier.js
include $(srcdir)/packaging/jansson.mk

# The page checks no endorsements, so of libcrypto it needs only the two digests.
own = $(filter-out src/endorse/% src/verify/endorsements.c,$(filter %.c,$(verifier_sources))) src/verify/alone.c \
	src/cli/audit.c src/web/bridge.c
below = $(patsubst $(debian)/%,%,$(sort $(wildcard $(addprefix $(debian)/$1/,$2))))

# Each library is compiled from the files that a reader needs, with what its configure would find. That takes a
# fraction of the time of its own build.
libarchive = $(call below,libarchive/libarchive,$(addprefix archive_,acl.c check_magic.c entry.c entry_sparse.c \
	entry_xattr.c read.c read_support_format_tar.c string.c string_sprintf.c util.c virtual.c))
libarchive/%.o: FLAGS = -DPLATFORM_CONFIG_H='"stdint.h"' -DICONV_CONST= -DSIZEOF_INT=4 -DSIZEOF_WCHAR_T=4 $(foreach what,ERRNO_H FCNTL_H \
	ICONV ICONV_H LANGINFO_H NL_LANGINFO LIMITS_H LOCALE_H STDARG_H STDINT_H STDLIB_H STRING_H SYS_STAT_H SYS_TYPES_H \
	SYS_SYSMACROS_H UNISTD_H WCHAR_H WCSCPY WCSLEN WMEMCMP WMEMCPY WMEMMOVE MBRTOWC WCRTOMB MEMMOVE STRDUP EILSEQ \
	MKSTEMP $(addprefix DECL_,SIZE_MAX SSIZE_MAX INT32_MAX INT32_MIN INT64_MAX INT64_MIN INTMAX_MAX INTMAX_MIN UINT32_MAX \
	UINT64_MAX UINTMAX_MAX),-DHAVE_$(what)=1) -DMAJOR_IN_SYSMACROS=1

jansson = $(call below,jansson/src,*.c)
jansson/%.o: FLAGS = $(JANSSON_FLAGS) -DHAVE_CONFIG_H

libsodium = $(call below,libsodium/src/libsodium,sodium/*.c randombytes/*.c crypto_verify/*/*.c crypto_sign/*.c \
	crypto_sign/ed25519/*.c crypto_sign/ed25519/ref10/*.c crypto_core/ed25519/ref10/*.c crypto_hash/sha512/cp/*.c \
	crypto_generichash/*.c crypto_generichash/blake2b/ref/*.c crypto_pwhash/argon2/*.c crypto_onetimeauth/poly1305/*.c \
	crypto_onetimeauth/poly1305/donna/*.c crypto_scalarmult/curve25519/*.c crypto_scalarmult/curve25519/ref10/*.c \
	crypto_stream/*20/*.c crypto_stream/*20/ref/*.c crypto_core/salsa/ref/*.c)
libsodium/%.o: FLAGS = -I$(debian)/libsodium/src/libsodium/include/sodium -Iinclude/sodium -DCONFIGURED=1 \
	-DNATIVE_LITTLE_ENDIAN=1 -DHAVE_WEAK_SYMBOLS=1 -fno-strict-aliasing

openssl = $(call below,openssl/crypto,sha/sha256.c sha/sha1dgst.c mem_clr.c)
openssl/%.o: FLAGS = -Iopenssl/include -I$(debian)/openssl/include

utf8proc = utf8proc/utf8proc.c

zlib = $(call below,zlib,adler32.c crc32.c inffast.c inflate.c inftrees.c zutil.c)

xz-utils = $(call below,xz-utils/src/liblzma,$(addprefix common/,common.c block_util.c block_decoder.c \
	block_header_decoder.c filter_common.c filter_decoder.c filter_flags_decoder.c index_hash.c stream_decoder.c \
	stream_flags_*mon.c stream_flags_decoder.c vli_size.c vli_decoder.c) $(addprefix check/,check.c crc*_fast.c \
	crc*_table.c sha256.c) lz/lz_decoder.c lzma/*_decoder.c delta/delta_common.c delta/delta_decoder.c \
	$(addprefix simple/,simple_coder.c simple_decoder.c x86.c powerpc.c ia64.c arm*.c sparc.c))
xz-utils/%.o: FLAGS = $(addprefix -I$(debian)/xz-utils/src/,common $(addprefix liblzma/,api common check lz rangecoder \
	lzma delta simple)) $(foreach what,STDBOOL_H STDINT_H INTTYPES_H LIMITS_H STRING_H DECODERS CHECK_CRC32 CHECK_CRC64 \
	CHECK_SHA256 $(addprefix DECODER_,LZMA1 LZMA2 DELTA X86 POWERPC IA64 ARM ARMTHUMB ARM64 SPARC),-DHAVE_$(what)=1)

libzstd = $(call below,libzstd/lib,common/*.c decompress/*.c)

theirs = $(patsubst %.c,%.o,$(libarchive) $(jansson) $(libsodium) $(openssl) $(utf8proc) $(zlib) $(xz-utils) $(libzstd))
objects = $(own:.c=.o) $(theirs) embedded_style.o
OWN = $(own_cflags) -D_GNU_SOURCE -DPACKAGE_VERSION='"$(version)"' -I$(srcdir)/src $(JANSSON_FLAGS) \
	-include $(srcdir)/packaging/reallocarray.h -isystem include -isystem openssl/include \
	$(addprefix -isystem $(debian)/,libarchive/libarchive libsodium/src/libsodium/include \
	libsodium/src/libsodium/include/sodium openssl/include utf8proc zlib xz-utils/src/liblzma/api libzstd/lib)
# emcc takes longer to start than most files take to compile, so it is asked once for clang's flags.
COMPILE = mkdir -p $(@D) && clang @cflags -O2 -DNDEBUG -ffile-prefix-map=$(srcdir)/= -ffile-prefix-map=$(debian)/= -c -o $@

# A higher level would run wasm-opt, which conda-forge has in another version than Emscripten wants. With the
# assertions it takes the C library that comes ready built.
verifier.js: $(objects)
	emcc -O1 -sASSERTIONS=1 -sSTACK_SIZE=8MB -sINITIAL_MEMORY=24MB -sALLOW_MEMORY_GROWTH -sENVIRONMENT=worker -sMODULARIZE \
		-sEXPORT_NAME=createVerifier -sEXPORTED_FUNCTIONS=_web_verify,_web_report,_web_files,_web_file \
		-sEXPORTED_RUNTIME_METHODS=ccall,FS -lworkerfs.js -o $@ $^

$(objects): $(srcdir)/packaging/page.mk $(srcdir)/configure.ac | cflags include/sodium/version.h openssl/configured \
	jansson/jansson_private_config.h

cflags:
	emcc --cflags >$@.new && mv $@.new $@

include/sodium/version.h:
	mkdir -p $(@D) && cp $(debian)/libsodium/builds/msvc/version.h $@

openssl/configured:
	mkdir -p $(@D) && cd $(@D) && /usr/bin/perl $(debian)/openssl/Configure linux-generic32 no-asm no-threads no-tests >log && \
		$(MAKE) build_generated PERL=/usr/bin/perl >>log && touch configured

src/%.o: $(srcdir)/src/%.c
	$(COMPILE) $(OWN) -MMD -MP $<

embedded_style.o: $(srcdir)/src/base/embed.sh $(srcdir)/src/publish/report.css
	sh $< $(srcdir)/src/publish/report.css >embedded_style.c
	$(COMPILE) $(OWN) embedded_style.c

$(theirs): %.o: $(debian)/%.c
	$(COMPILE) -w $(FLAGS) $<

-include $(own:.c=.d)
