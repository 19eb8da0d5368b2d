#!/bin/sh
# This is mounted over nvcc. nvcc writes its process id and temporary names into what it builds, so each call gets
# a namespace in which those are the same, even under make -j.
nvcc=$(readlink -f "$0")
# It is mounted over the toolkit's program that Makefiles ask for the architecture too, since a rebuild has no GPU.
if [ "${nvcc##*/}" = __nvcc_device_query ]; then
	[ -n "${CUDAARCHS-}" ] && printf %s "${CUDAARCHS%[a-z]}"
	exit
fi
previous=
for argument; do
	shift
	# A rebuild has no GPU to ask for its architecture.
	case ${KBUNDLE_ARCH:+$previous $argument} in
	*' -arch=native' | *' --gpu-architecture=native') argument=-arch=$KBUNDLE_ARCH ;;
	'-arch native' | '--gpu-architecture native') argument=$KBUNDLE_ARCH ;;
	esac
	# For --rebuild-for-gpu, each option that names an architecture is dropped with its value.
	case ${KBUNDLE_REPLACE_ARCH:+$previous $argument} in
	-arch\ * | --gpu-architecture\ * | -code\ * | --gpu-code\ * | -gencode\ * | --generate-code\ *) ;;
	*\ -arch | *\ --gpu-architecture | *\ -code | *\ --gpu-code | *\ -gencode | *\ --generate-code) ;;
	*\ -arch=* | *\ --gpu-architecture=* | *\ -code=* | *\ --gpu-code=* | *\ -gencode=* | *\ --generate-code=*) ;;
	*) set -- "$@" "$argument" ;;
	esac
	previous=$argument
done
[ -z "${KBUNDLE_REPLACE_ARCH-}" ] || set -- "-arch=$KBUNDLE_ARCH" "$@"
mkdir -p /tmp/nvcc
TMPDIR=/tmp/nvcc exec /kbundle/tools/bwrap --dev-bind / / --unshare-pid --die-with-parent --tmpfs /tmp/nvcc \
	--ro-bind /kbundle/tools/nvcc "$nvcc" -- "$nvcc" "$@"
