# shellcheck shell=bash
# For suites that install real packages from conda-forge and PyPI. They need the network.

unset VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV PYTHONPATH CC CXX CUDA_HOME CUDA_PATH
# Downloads are kept between runs.
export MAMBA_ROOT_PREFIX=$TOP/build/mamba UV_CACHE_DIR=$TOP/build/uv UV_NATIVE_TLS=1

needs_conda() {
	needs sandbox
	command -v micromamba >/dev/null || skip_anywhere 'there is no micromamba'
}

# usage: conda_env FOLDER PACKAGE...
conda_env() {
	micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

# usage: without PATH... -- COMMAND...
# Run a command on a machine that lacks these folders or programs.
without() {
	local covers=() path
	for path; do
		shift
		[ "$path" != -- ] || break
		[ -e "$path" ] || continue
		path=$(realpath "$path")
		[ -d "$path" ] && covers+=(--tmpfs "$path") || covers+=(--ro-bind /dev/null "$path")
	done
	bwrap --dev-bind / / "${covers[@]}" "$@"
}
