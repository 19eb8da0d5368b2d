ACLOCAL_AMFLAGS = -I build-aux/m4

include $(srcdir)/src/sources.mk

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src $(DEPS_CFLAGS)
AM_CFLAGS = $(own_cflags) -Wno-format-truncation -fstack-protector-strong $(WERROR)

# The library. The tests link the inner archive, where hidden symbols are still within reach.

lib_LTLIBRARIES = libkbundle.la libkbundle-verify.la
noinst_LTLIBRARIES = libverifier.la libinner.la
include_HEADERS = src/kbundle.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = src/kbundle.pc

libkbundle_la_SOURCES =
libkbundle_la_LIBADD = libinner.la
libkbundle_la_LDFLAGS = -version-info 0:0:0 -no-undefined

libinner_la_LIBADD = libverifier.la $(DEPS_LIBS) -lm -lpthread
nodist_libinner_la_SOURCES = embedded_files.c
libinner_la_SOURCES = $(maker_sources)
libverifier_la_SOURCES = $(verifier_sources)

# The verifier alone. Its link fails if it comes to need libgit2 or the other half.
libkbundle_verify_la_SOURCES = src/verify/alone.c
nodist_libkbundle_verify_la_SOURCES = embedded_style.c
libkbundle_verify_la_LIBADD = libverifier.la $(VERIFIER_LIBS) -lm
libkbundle_verify_la_LDFLAGS = -version-info 0:0:0 -no-undefined -Wl,--no-undefined

embedded_files.c: $(srcdir)/src/base/embed.sh $(embedded_files)
	$(AM_V_GEN)$(SHELL) $(srcdir)/src/base/embed.sh $(embedded_files) >$@.tmp && mv $@.tmp $@

embedded_style.c: $(srcdir)/src/base/embed.sh $(srcdir)/src/publish/report.css
	$(AM_V_GEN)$(SHELL) $(srcdir)/src/base/embed.sh $(srcdir)/src/publish/report.css >$@.tmp && mv $@.tmp $@

CLEANFILES = embedded_files.c embedded_style.c

# The command. It takes in the library's objects, so that the one file can be copied to a GPU machine.

bin_PROGRAMS = kbundle
kbundle_LDADD = libinner.la
kbundle_SOURCES = $(command_sources)

# These fetch compilers and libraries of their own; see doc/install.md.
.PHONY: dist-bin page bench
dist-bin:
	$(srcdir)/packaging/build . download $(MACHINE)

page:
	$(srcdir)/packaging/build . page

bench: kbundle
	python3 -B $(srcdir)/bench/run.py ./kbundle $(BENCH)

apparmordir = $(pkgdatadir)/apparmor
apparmor_DATA = packaging/apparmor/kbundle
CLEANFILES += $(apparmor_DATA)

packaging/apparmor/kbundle: $(srcdir)/packaging/apparmor/kbundle.in Makefile
	$(AM_V_GEN)$(MKDIR_P) packaging/apparmor && sed 's|[@]bindir@|$(bindir)|' $(srcdir)/packaging/apparmor/kbundle.in >$@

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = packaging/completion/kbundle
dist_man_MANS = doc/kbundle.1 doc/kbundle.5 doc/kbundle-spec.5
dist_doc_DATA = \
	README.md doc/authors.md doc/builds.md doc/bundle.schema.json doc/checks.md doc/code.md \
	doc/collection.schema.json doc/collections.md doc/endorsements.md doc/environments.md doc/example.c doc/figures.md doc/flashinfer.md doc/formats.md \
	doc/glossary.md doc/install.md doc/kernelbench.md doc/page.md doc/programs.md doc/python.md doc/pytorch.md doc/report.png \
	doc/reviewers.md doc/speed.md doc/testing.md doc/tutorial.md doc/verdict.md \
	doc/verify.py

check_PROGRAMS = tests/mutate tests/probe tests/rates tests/units
tests_units_SOURCES = \
	tests/unit/buffers.c tests/unit/calibration.c tests/unit/comparability.c tests/unit/expression.c \
	tests/unit/figures.c tests/unit/tensor.c \
	tests/unit/main.c tests/unit/model.c tests/unit/statistics.c tests/unit/unit.h tests/unit/verdict.c
tests_units_LDADD = libinner.la -lcmocka
tests_units_LDFLAGS = -Wl,--wrap=free -Wl,--wrap=reallocarray
tests_mutate_SOURCES = tests/mutate.c
tests_mutate_LDADD = libinner.la
tests_probe_SOURCES = tests/probe.c
tests_probe_LDADD = libinner.la
tests_rates_SOURCES = tests/rates.c
tests_rates_LDADD = libinner.la

# Only for a build with clang and -fsanitize=fuzzer-no-link, as ./bootstrap makes in build/sanitized.
EXTRA_PROGRAMS = tests/fuzzer
CLEANFILES += $(EXTRA_PROGRAMS)
tests_fuzzer_SOURCES = tests/fuzz/targets.c
tests_fuzzer_LDADD = libinner.la
tests_fuzzer_LDFLAGS = -fsanitize=fuzzer

installcheck-local:
	PKG_CONFIG_PATH='$(pkgconfigdir)' LD_LIBRARY_PATH='$(libdir)' $(SHELL) $(srcdir)/tests/installed '$(prefix)'

check-local: kbundle $(check_PROGRAMS) $(lib_LTLIBRARIES)
	BUILD='$(abs_builddir)' $(srcdir)/tests/run

clean-local:
	rm -rf test-work simgpu simgpu.lock objects

EXTRA_DIST = $(embedded_files) src/base/embed.sh bench/cheats.py bench/inputs.py bench/page.py bench/plain.py bench/run.py bootstrap bundles kernels \
	pyproject.toml src/web packaging/apparmor/kbundle.in packaging/build packaging/download.mk \
	packaging/download.py packaging/jansson.mk packaging/kbundle_command packaging/main.py packaging/old_glibc.h \
	packaging/packages.ini packaging/page.mk packaging/page.py packaging/reallocarray.h packaging/requirements.txt \
	packaging/wheel_hook.py packaging/workshop.py \
	tests/fuzz/run tests/fuzz/seeds.py tests/installed tests/fields.txt tests/leaks.txt tests/faulty tests/gpu tests/kernels tests/lib.sh \
	tests/requirements.txt tests/requirements-torch.txt tests/run tests/simgpu tests/suite tests/tools \
	tests/released tests/conda.sh tests/paper.sh tests/torch.sh
