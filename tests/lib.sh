# shellcheck shell=bash
# A suite sources this, defines functions named test_*, and ends with run_tests. Each test runs under set -e in
# an empty folder, after `fixtures`, if there is one, has run once in $FIXTURES. The output is TAP.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${BUILD:-$TOP/build}
PLAIN=${PLAIN:-$BUILD} # a build without sanitizers
DATA=$TOP/../shared/data
TOOLS=$TOP/tests/tools
VENV=$TOP/build/venv
SCRATCH=$(mktemp -d)
FIXTURES=$SCRATCH/fixtures
CORPUS=$TOP/build/corpus/$(basename "$0" .sh)
KEY=$SCRATCH/author.key
PUB=$SCRATCH/author.pub
trap 'chmod -R u+w "$SCRATCH"; rm -rf "$SCRATCH"' EXIT

export PATH=$BUILD:$VENV/bin:$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
export HOME=$SCRATCH/home LC_ALL=C.UTF-8 PYTHONDONTWRITEBYTECODE=1
export GIT_CONFIG_NOSYSTEM=1 GIT_AUTHOR_DATE='2020-01-01T00:00:00Z' GIT_COMMITTER_DATE='2020-01-01T00:00:00Z'
# A real GPU stays out of all tests but its own.
REAL_GPUS=${CUDA_VISIBLE_DEVICES-all}
export CUDA_VISIBLE_DEVICES=
# It is half of a small run's time. The suites that are about it unset this.
export KBUNDLE_CALIBRATE=0
unset CC CXX MINISIGN_CONFIG_DIR XDG_CONFIG_HOME GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
export CORPUS DATA PLAIN TOOLS REAL_GPUS

SANDBOX=()
bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev true 2>/dev/null || SANDBOX=(--no-sandbox)

kbundle() {
	case ${1-} in
	run | rerun | rebuild | reproduce) command kbundle "$@" "${SANDBOX[@]}" ;;
	verify) remember "${@:2}" && command kbundle "$@" ;;
	*) command kbundle "$@" ;;
	esac
}

# usage: remember ARGUMENT_OF_VERIFY...
# Keep a copy of each bundle, a folder as a tar file, with its id or key. agreement.sh gives them all to the web page.
remember() {
	local cited='' paths=() path copy
	[ -d "$CORPUS" ] || return 0
	while [ $# != 0 ]; do
		case $1 in
		--id | -P) cited=${2-} && shift ;;
		-p) { [ ! -f "${2-}" ] || cited=$(tail -n 1 "$2" | tr -d '\0'); } && shift ;;
		--repo | --ssh-* | --timestamp*) shift ;;
		*) [ -d "$1" ] && [ ! -e "$1/data" ] && paths+=("$1"/*) || paths+=("$1") ;;
		esac
		shift || break
	done
	for path in "${paths[@]}"; do
		copy=$CORPUS/$BASHPID-$RANDOM$RANDOM
		if [ -d "$path/data" ]; then
			tar -cf "$copy.tar" -C "$path/.." -- "$(basename "$(realpath "$path")")"
		elif [ -f "$path" ]; then
			cp -- "$path" "$copy.tar"
		else
			continue
		fi 2>/dev/null && printf %s "$cited" >"$copy.cited"
	done
	return 0
}

# Assertions

fail() {
	echo "FAILED: $*" >&2
	return 1
}

# usage: exits STATUS COMMAND...
# Leaves the command's output in the files out and err. STATUS may be like '0|4'.
exits() {
	local wanted=$1 status=0
	shift
	"$@" >out 2>err || status=$?
	[[ $status =~ ^($wanted)$ ]] || {
		tail -n 30 out err >&2
		fail "exit status $status instead of $wanted: $*"
	}
}

# usage: has FILE TEXT...
has() {
	local file=$1 text
	shift
	for text; do
		grep -qF -- "$text" "$file" || {
			tail -n 30 "$file" >&2
			fail "$file lacks: $text"
		}
	done
}

# usage: lacks FILE_OR_FOLDER TEXT
lacks() {
	local status=0
	grep -rF -- "$2" "$1" >&2 || status=$?
	[ $status = 1 ] || fail "$1 has: $2"
}

equal() {
	[ "$1" = "$2" ] || fail "'$1' is not '$2'"
}

# usage: holds FILE JQ_EXPRESSION
holds() {
	equal "$(jq "$2" "$1" | sort -u)" true || {
		head -c 4000 "$1" >&2
		fail "$1: $2"
	}
}

# usage: refuses STATUS TEXT COMMAND...
# One line on standard error that holds TEXT, and nothing on standard output.
refuses() {
	exits "$1" "${@:3}"
	has err "$2"
	equal "$(wc -l <err) lines, $(wc -c <out) bytes" '1 lines, 0 bytes'
}

is_empty() {
	[ ! -e "$1" ] || equal "$(ls -A "$1")" ''
}

# Requirements. In CI a missing one is a failure.

skip() {
	[ -z "${CI-}" ] || fail "this may not be skipped in CI: $1" || exit
	skip_anywhere "$1"
}

skip_anywhere() {
	echo "$1" >"$SCRATCH/skipped"
	exit 0
}

needs() {
	local what
	for what; do
		case $what in
		data) [ -d "$DATA" ] || skip 'there is no ../shared/data' ;;
		thorough) [ -n "${THOROUGH-}" ] || skip_anywhere 'it is too slow for CI; set THOROUGH=1' ;;
		sandbox) [ ${#SANDBOX[@]} = 0 ] || skip 'bubblewrap cannot start here' ;;
		nvcc) command -v nvcc >/dev/null || skip 'there is no CUDA Toolkit' ;;
		*) command -v "$what" >/dev/null || skip "there is no $what" ;;
		esac
	done
}

python3() {
	[ -x "$VENV/bin/python3" ] || skip './bootstrap check has not installed the Python packages'
	command python3 "$@"
}

# Making things

# usage: packaged FOLDER page | download [MACHINE]
# Print the paths of what packaging/build makes. What it fetches is kept between runs.
packaged() {
	KBUNDLE_PACKAGES=$TOP/build/packages flock "$TOP/build/packages.lock" "${SOURCE:-$TOP}/packaging/build" "$@"
}

# usage: snapshot FOLDER
# A repository with this checkout's files, those that are not committed yet too.
snapshot() {
	[ -e "$TOP/.git" ] || skip_anywhere 'this is no git checkout'
	mkdir "$1"
	git -C "$TOP" ls-files -z --cached --others --exclude-standard | tar -C "$TOP" --null -T - --ignore-failed-read -cf - |
		tar -C "$1" -xf -
	commit "$1"
}

# usage: commit FOLDER
commit() {
	[ -e "$1/.git" ] || git init -q "$1"
	git -C "$1" add -A
	git -C "$1" commit -qm 'A change' --allow-empty
}

# usage: file PATH LINE...
file() {
	mkdir -p "$(dirname "$1")"
	printf '%s\n' "${@:2}" >"$1"
}

# usage: edit JSON_FILE JQ_EXPRESSION
edit() {
	jq "$2" "$1" >"$SCRATCH/edited"
	cat "$SCRATCH/edited" >"$1"
}

# usage: lines_repo FOLDER SAMPLES...
# A benchmark whose launches print the given samples, in microseconds: one argument for each launch.
# A launch takes at least as long as they add up to.
lines_repo() {
	local folder=$1
	shift
	mkdir -p "$folder/src"
	printf '%s\n' "$@" >"$folder/src/times.txt"
	cat >"$folder/bench.sh" <<-'END'
		#!/bin/sh
		sed -n "$((KBUNDLE_LAUNCH + 1))p" src/times.txt | tr ' ' '\n' |
			awk '{ print; sum += $1 } END { if (sum > 500) system("sleep " sum / 1e6) }'
	END
	chmod +x "$folder/bench.sh"
	cat >"$folder/kbundle.json" <<-END
		{
		  "name": "bench",
		  "title": "Fixed timings",
		  "sources": ["bench.sh", "src/"],
		  "protocol": {"launches": $#},
		  "command": {"run": ["./bench.sh"], "unit": "us"}
		}
	END
	commit "$folder"
}

# usage: bundle SPEC [OPTION...]
# Run a spec and print its bundle's absolute path.
bundle() {
	kbundle run "$@" -s "$KEY" -o "$PWD/bundles"
}

# usage: change FOLDER JQ_EXPRESSION
change() {
	edit "$1/kbundle.json" "$2"
	commit "$1"
}

# usage: member BUNDLE PATH
member() {
	tar -xOf "$1" --wildcards --no-wildcards-match-slash "*/$2"
}

id_of() {
	echo "sha256:$(member "$1" tagmanifest-sha256.txt | sha256sum | cut -c 1-64)"
}

# usage: untar BUNDLE FOLDER
untar() {
	rm -rf "$2"
	mkdir -p "$2"
	tar -xf "$1" -C "$2" --strip-components=1
}

# usage: relist FOLDER
# Write a bag's manifest and Payload-Oxum afresh, with stock tools.
relist() (
	cd "$1" || exit
	find data -type f -print0 | sort -z | xargs -0 sha256sum >manifest-sha256.txt
	oxum=$(find data -type f -printf '%s\n' | awk '{ bytes += $1 } END { print bytes "." NR }')
	sed -i "s/^Payload-Oxum: .*/Payload-Oxum: $oxum/" bag-info.txt
)

# usage: sign FOLDER [MINISIGN_OPTION...]
sign() (
	needs minisign
	cd "$1" || exit
	shift
	cp "$PUB" minisign.pub
	sha256sum bagit.txt bag-info.txt manifest-sha256.txt minisign.pub >tagmanifest-sha256.txt
	minisign -Sm tagmanifest-sha256.txt -s "$KEY" \
		-t "kbundle/1 sha256:$(sha256sum tagmanifest-sha256.txt | cut -c 1-64)" "$@"
)

# usage: resign FOLDER
# What an author who lies would do: the result is validly signed, whatever it says.
resign() {
	needs minisign
	relist "$1"
	sign "$1"
}

# usage: example NAME JQ_EXPRESSION
# A repository in ./NAME with one of the examples, its spec changed.
example() {
	cp -r "$TOP/kernels/$1" .
	chmod -R u+w "$1"
	change "$1" "$2"
}

# usage: described BUNDLE JQ_EXPRESSION
described() {
	member "$1" data/bundle.json >described.json
	holds described.json "$2"
}

# usage: follows_schemas BUNDLE...
follows_schemas() {
	local file number=0
	needs data
	rm -rf schemas
	for file; do
		untar "$file" schemas/$((number += 1))
	done
	python3 "$TOOLS/schemas.py" bundle "$TOP/doc/bundle.schema.json" schemas/*
	python3 "$TOOLS/schemas.py" record "$DATA/kernelindex/schemas" schemas/*
}

# usage: second_opinion BUNDLE
# The verifier of doc/, with the bundle's own id.
second_opinion() {
	needs minisign
	python3 -I "$TOP/doc/verify.py" "$1" "$(id_of "$1")"
}

# usage: imported INPUT [OPTION...]
imported() {
	kbundle import "$@" -s "$KEY" -o "$PWD/bundles"
}

run_tests() {
	local suite name title status all_skipped='' number=0
	suite=$(basename "$0" .sh)
	mkdir -p "$HOME" "$FIXTURES"
	# distcheck's sources are read-only, and have no such folder.
	[ ! -d "$TOP/build" ] || { rm -rf "$CORPUS" && mkdir -p "$CORPUS"; }
	git config --global user.name 'Test Author'
	git config --global user.email 'author@example.org'
	git config --global init.defaultBranch main
	command kbundle keygen -W -s "$KEY" -p "$PUB" 2>/dev/null || exit
	if declare -F fixtures >/dev/null; then
		run_one fixtures "$FIXTURES"
		status=$?
		[ $status = 0 ] || {
			sed 's/^/# /' "$SCRATCH/log"
			exit 1
		}
	fi
	# If the fixtures were skipped, so is every test.
	[ ! -e "$SCRATCH/skipped" ] || all_skipped=yes
	while read -r -u 3 name; do
		number=$((number + 1))
		title=${name#test_}
		title="$number - $suite: ${title//_/ }"
		if [ -z "$all_skipped" ]; then
			rm -f "$SCRATCH/skipped"
			SECONDS=0
			run_one "$name" "$SCRATCH/$number"
			status=$?
			[ $SECONDS -lt 5 ] || title+=" ($SECONDS s)"
		fi
		if [ -e "$SCRATCH/skipped" ]; then
			echo "ok $title # SKIP $(cat "$SCRATCH/skipped")"
		elif [ $status = 0 ]; then
			echo "ok $title"
		else
			echo "not ok $title"
			tail -n 40 "$SCRATCH/log" | sed 's/^/# /'
		fi
	done 3< <(sed -n 's/^\(test_[A-Za-z0-9_]*\)() {$/\1/p' "$0" | grep -e "${ONLY-}")
	echo "1..$number"
}

# Never call this in a condition, where bash would ignore set -e inside.
run_one() (
	exec >"$SCRATCH/log" 2>&1
	set -eEo pipefail
	shopt -s inherit_errexit
	trap 'echo "at ${BASH_SOURCE[0]##*/}:$LINENO" >&2' ERR
	mkdir -p "$2"
	cd "$2"
	"$1"
)
