# The command for glibc 2.17. download.py sets srcdir, version, machine and libraries, and for aarch64 debian.
include $(srcdir)/src/sources.mk

CC = $(machine)-conda-linux-gnu-gcc
HARDENED = -O2 -fPIE -fstack-protector-strong -D_FORTIFY_SOURCE=2 -D_GNU_SOURCE -ffile-prefix-map=$(srcdir)/= \
	-ffile-prefix-map=$(libraries)/=
OWN = $(own_cflags) -Wno-format-truncation -DPACKAGE_VERSION='"$(version)"' -I$(srcdir)/src -isystem $(libraries)/include \
	-include $(srcdir)/packaging/old_glibc.h
# The compiler's own specs would add its folder to the search path.
LINK = $(CC) -specs=./plain.specs -s -pie -Wl,-z,relro,-z,now,--as-needed,--disable-new-dtags
objects = $(patsubst %.c,%.o,$(filter %.c,$(verifier_sources) $(maker_sources) $(command_sources))) embedded_files.o

ifdef debian
HARDENED += -ffile-prefix-map=$(debian)/=
OWN += $(JANSSON_FLAGS)
objects += $(patsubst $(debian)/%.c,%.o,$(wildcard $(debian)/jansson/src/*.c))
all: bwrap
else
JANSSON = -ljansson
endif

all: kbundle

# Of libarchive it takes the tar reader alone, since the whole would bring 30 MB of ICU.
kbundle: $(objects) plain.specs
	$(LINK) -o $@ $(objects) -L$(libraries)/lib -Wl,-rpath-link,$(libraries)/lib,-rpath,'$$ORIGIN/lib' -l:libarchive.a \
		$(JANSSON) -lgit2 -lpcre2-8 -lsodium -lcrypto -lutf8proc -lz -llzma -lzstd -lm -ldl -lpthread

plain.specs:
	$(CC) -dumpspecs >$@

$(objects): $(srcdir)/packaging/download.mk $(srcdir)/packaging/packages.ini $(srcdir)/configure.ac

src/%.o: $(srcdir)/src/%.c
	mkdir -p $(@D)
	$(CC) $(HARDENED) $(OWN) -MMD -MP -c -o $@ $<

embedded_files.o: $(srcdir)/src/base/embed.sh $(embedded_files)
	sh $(srcdir)/src/base/embed.sh $(embedded_files) | $(CC) $(HARDENED) $(OWN) -c -o $@ -x c -

jansson/%.o: $(debian)/jansson/%.c jansson/jansson_private_config.h
	mkdir -p $(@D)
	$(CC) $(HARDENED) -w $(JANSSON_FLAGS) -DHAVE_CONFIG_H -c -o $@ $<

include $(srcdir)/packaging/jansson.mk

# libcap's own makefile needs a compiler for this machine too, only to list the capabilities' names.
libcap = $(debian)/libcap2/libcap
bwrap: plain.specs $(srcdir)/packaging/download.mk
	{ echo '#define __CAP_MAXBITS 64' && echo '#define __CAP_NAME_SIZE 32' && echo '#define LIBCAP_CAP_NAMES { \' && \
		sed -En 's/^#define[[:space:]]+(CAP_[A-Z_]+)[[:space:]]+([0-9]+)[[:space:]]*$$/[\2] = "\L\1", \\/p' \
		$(libcap)/include/uapi/linux/capability.h && echo '}' && \
		echo '#define __CAP_BITS (CAP_LAST_CAP + 1)'; } >cap_names.h
	echo '#define PACKAGE_STRING "bubblewrap $(bubblewrap_version)"' >config.h
	$(LINK) $(HARDENED) -w -std=gnu11 -I. -I$(libcap)/include -I$(libcap)/include/uapi -ffunction-sections -Wl,--gc-sections \
		-o $@ $(sort $(wildcard $(debian)/bubblewrap/*.c)) $(addprefix $(libcap)/cap_,alloc.c proc.c flag.c text.c)

-include $(objects:.o=.d)
