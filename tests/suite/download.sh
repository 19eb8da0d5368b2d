#!/usr/bin/env bash
# The binary downloads and the wheels, built from a fresh clone. They need the network.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/simgpu/lib.sh
. "$TOP/tests/simgpu/lib.sh"

SOURCE=$FIXTURES/origin
BUILT=$FIXTURES/built

fixtures() {
	needs sandbox ssh-keygen openssl
	[ "$(uname -m)" = x86_64 ] || skip_anywhere 'the downloads are built on x86-64'
	snapshot origin
	packaged "$BUILT" download >/dev/null 2>said
	has said 'needs glibc 2.17 or later'
	mkdir inputs
	cd inputs
	lines_repo repo 10 10 10
	file repo/src/é.txt 'An accented name.'
	commit repo
	mv "$(bundle repo)" b.tar
	cp -r "$TOP/bundles" published
	ssh-keygen -q -N '' -t ecdsa -f author
	kbundle endorse b.tar --ssh author --timestamp-request
	"$TOOLS/authority" tsa 20200101000000Z 20990101000000Z
	openssl ts -reply -config tsa/config -queryfile b.tsq -out b.tsr
}

# usage: unpack_download MACHINE
unpack_download() {
	cp -r "$FIXTURES"/inputs/* .
	mkdir 'moved here'
	tar -xzf "$BUILT"/kbundle-*-linux-"$1".tar.gz -C 'moved here' --strip-components=1
	lacks 'moved here' "$FIXTURES"
	lacks 'moved here' "$TOP/build"
	[ "$(cat "$BUILT"/kbundle-*-linux-"$1".tar.gz | wc -c)" -lt 25000000 ]
}

# usage: as_a_user COMMAND...
as_a_user() {
	if [ "$(id -u)" = 0 ]; then
		chmod a+rx "$SCRATCH"
		chown -R 65534:65534 .
		set -- setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
	fi
	"$@"
}

sysroot() {
	echo "$TOP/build/packages/compiler-for-$1-on-x86_64/$1-conda-linux-gnu/sysroot"
}

# usage: on_glibc_2_17 COMMAND...
# In a root that has CentOS 7's glibc, this folder and nothing else.
on_glibc_2_17() {
	[ -e root ] || { mkdir root && cp -a "$(sysroot x86_64)"/{lib64,usr/lib64/gconv,usr/bin/getconf} root; }
	as_a_user bwrap --unshare-all --clearenv --setenv HOME /tmp --ro-bind root/lib64 /lib64 --ro-bind root/gconv /usr/lib64/gconv \
		--bind . /here --chdir /here --proc /proc --dev /dev --tmpfs /tmp "$@"
}

under_qemu() {
	qemu-aarch64 -L "$(sysroot aarch64)" "$@"
}

# usage: does_a_reader_s_work WRAPPER
does_a_reader_s_work() {
	exits 3 kbundle verify published --json
	mv out wanted
	exits 3 "$1" 'moved here/kbundle' verify published --json
	cmp out wanted
	"$1" 'moved here/kbundle' report published/tiling -o page.html
	kbundle report published/tiling -o own.html
	cmp page.html own.html
	iconv -t UTF-16 author.pub >keys
	exits 0 "$1" 'moved here/kbundle' verify b.tar --ssh-signature b.sig --ssh-keys keys --timestamp b.tsr --timestamp-ca tsa/root.pem
	"$1" 'moved here/kbundle' unpack b.tar -o bag
	cp "$KEY" key
	cmp b.tar "$("$1" 'moved here/kbundle' pack bag -s key -o packed)"
	"$1" 'moved here/lib/bwrap' --version
	"$1" 'moved here/lib/micromamba' --version
}

test_the_download_works_on_glibc_2_17_for_a_user_other_than_root() {
	unpack_download x86_64
	equal "$(on_glibc_2_17 root/getconf GNU_LIBC_VERSION)" 'glibc 2.17'
	does_a_reader_s_work on_glibc_2_17
}

test_the_download_for_aarch64_works_under_qemu() {
	needs thorough qemu-aarch64
	packaged "$BUILT" download aarch64
	unpack_download aarch64
	does_a_reader_s_work under_qemu
	exits 0 under_qemu 'moved here/kbundle' rerun b.tar -p "$PUB" --no-sandbox
	ls 'moved here'/licences/{jansson,bubblewrap,libcap2}_*/* "$BUILT"/*manylinux_2_17_aarch64*.whl
}

test_each_library_comes_with_its_licence() {
	unpack_download x86_64
	for name in 'moved here'/lib/* libarchive; do
		name=$(basename "$name" | sed -E 's/^lib|[-.].*//g; s/^(crypto|ssl)$/openssl/; s/^z$/zlib/; s/bwrap/bubblewrap/')
		find 'moved here'/licences/*"$name"-[0-9]* -path '*/recipe' -prune -o -type f -size +0 -print | grep -q .
	done
}

test_the_download_loads_the_driver_and_brings_its_own_sandbox() {
	unpack_download x86_64
	machine "$SXM"
	exits '0|2' 'moved here/kbundle' doctor
	has out 'NVIDIA H100 80GB HBM3'
	no_bwrap=(bwrap --dev-bind / / --ro-bind /dev/null "$(command -v bwrap)")
	KBUNDLE="$PWD/moved here/kbundle" KBUNDLE_PYTHON=false exits 0 "${no_bwrap[@]}" "$TOP/tests/gpu/check" results timers
	lacks out 'bubblewrap cannot start'
	KBUNDLE=$PLAIN/kbundle KBUNDLE_PYTHON=false exits 0 "${no_bwrap[@]}" "$TOP/tests/gpu/check" results timers
	has out 'bubblewrap cannot start'
	rm -r machine
	exits 0 as_a_user env -i PATH=/usr/bin:/bin "${no_bwrap[@]}" 'moved here/kbundle' rerun b.tar --id "$(id_of b.tar)"
}

test_the_harness_compiles_for_glibc_2_17() {
	"$(sysroot x86_64)/../../bin/x86_64-conda-linux-gnu-gcc" -std=gnu11 -Werror=implicit-function-declaration -fsyntax-only \
		"$TOP"/src/runner/native/harness/{audit,calls,cpu,files,main}.c
}

pip() {
	python3 -m pip --quiet --disable-pip-version-check "$@"
}

test_pip_installs_the_wheel() {
	python3 -m venv --without-pip own
	pip --python own/bin/python install --no-index "$BUILT"/*x86_64.whl
	exits 0 own/bin/kbundle rerun "$FIXTURES/inputs/b.tar" -p "$PUB"
	exits 3 own/bin/kbundle verify "$FIXTURES/inputs/b.tar"
	unpack_download x86_64
	diff -r 'moved here' own/lib/*/site-packages/kbundle_command/download -x __pycache__
	cp "$BUILT"/*x86_64.tar.gz first
	(umask 077 && packaged "$BUILT" download)
	cmp first "$BUILT"/*x86_64.tar.gz
}

test_pip_builds_the_same_bytes_from_a_git_address() {
	needs thorough
	# Nothing is shared with the first build: not the folder, the compiler's folder or the umask.
	(umask 077 && CFLAGS=-O0 TZ=Asia/Tokyo pip wheel --no-cache-dir "git+file://$SOURCE")
	cmp ./*.whl "$BUILT"/*x86_64.whl
}

run_tests
