#!/bin/sh
# What a bundle's code takes from the machine. This reads the sources and runs none of them.
#
#   needs.sh scan SOURCES COMMAND...   "program NAME" and "library NAME" for what the code names and is here,
#                                      "python NAME" for its interpreter, and what kbundle_imports.py finds
#   needs.sh survey SOURCES COMMAND... the same and "absent NAME" for the other programs, but only "python NAME" if
#                                      there is one, since the environment for it is not yet there
#   needs.sh study SOURCES COMMAND...  like scan, for code that is known to use Python, if only through its programs
#   needs.sh programs NAME...          those that are not here
#   needs.sh libraries NAME...         those that the loader does not find
#   needs.sh files FOLDERS NAME...     those that no file is called, in the folders of a list like PATH
#   needs.sh starts PROGRAM            what keeps that program from starting, if anything does
export LC_ALL=C
harness=$(dirname "$0")
name='[A-Za-z0-9_./+-]+'

has_program() {
	command -v -- "$1" >/dev/null
}

has_library() {
	LD_PRELOAD=$1 LD_TRACE_LOADED_OBJECTS=1 /bin/sh 2>/dev/null </dev/null | grep -F -- "$1" | grep -qv 'not found'
}

# usage: interpreter_of FILE
interpreter_of() {
	head -c 256 -- "$1" | tr -d '\0' | sed -nE '1 { s/^#! *([^ ]*\/env +(-[^ ]+ +)*)?([^ ]+).*/\3/p; }'
}

# usage: search FILE_LIST PATTERN
search() {
	tr '\n' '\0' <"$1" | xargs -0r grep -IohE -- "$2"
}

# The scripts that the commands name, and those that these name, since the sources may hold others that never run.
list_scripts() {
	find "$sources" -type f -size -512k \( -name '*.sh' -o -name '*.bash' -o -name '*.py' -o -name Makefile \
		-o -perm -u+x \) >all
	echo "$PWD/commands" >scripts
	until cmp -s scripts before; do
		cp scripts before
		tr '\n' '\0' <before | xargs -0 grep -Ihv '^[[:space:]]*#' | tr -cs 'A-Za-z0-9_.+*-' '\n' >words
		# pytest finds its files itself, unless it is given some.
		awk -F / 'NR == FNR { named[$0]; if (/\.py$/) names_file = 1; next }
			$NF in named || ("*.py" in named && /\.py$/) || (("pytest" in named || "unittest" in named) &&
				($NF == "conftest.py" || (!names_file && $NF ~ /^test.*\.py$|_test\.py$/)))' words all |
			sort -u - before >scripts
	done
	while IFS= read -r file; do
		case $file:$(interpreter_of "$file") in
		*.py:* | *:python* | *:*/python*) echo "$file" >>python-files ;;
		*.sh:* | *.bash:* | */Makefile: | */commands: | *:*sh) echo "$file" >>shell ;;
		esac
		interpreter_of "$file" >>interpreters
	done <scripts
}

# The words of the shell scripts that stand where a program does.
list_commands() {
	tr '\n' '\0' <shell | xargs -0 grep -Ihv '^[[:space:]]*#' | sed -E '/python[0-9.]* .*-c /s/ -c .*//; s/ -c /;/g' | tr ';|&(`{' '[\n*]' |
		sed -E 's/^[[:space:]@]*((if|then|else|elif|do|while|until|exec|env|time|!|[A-Za-z_0-9]+=[^ ]*) +)*//' |
		grep -oE "^$name( |\\)|\$)" | tr -d ' )'
}

# Those that are written in Python, such as pytest.
list_python_programs() {
	sort -u programs | while IFS= read -r program; do
		file=$(cd "$folder" && command -v -- "$program")
		case $file in /*) [ ! -f "$file" ] || ! interpreter_of "$file" | grep -q python || echo "$file" ;; esac
	done
}

scan() {
	sources=$1
	shift
	folder=$PWD
	has_program awk && has_program find && has_program xargs && has_program cmp && cd "$(mktemp -d)" || exit
	printf '%s\n' "$@" >commands
	touch python-files shell interpreters absent
	list_scripts
	list_commands >programs
	# A variable may hold the interpreter, and a here-document the script.
	python=$(cat programs interpreters words | sed 's/^-//' | grep -m 1 -E '(^|/)python[0-9.]*$')
	search shell '^(import [A-Za-z_0-9.]+|from [A-Za-z_0-9.]+ import [A-Za-z_0-9]+)' | sed 's/^/python -c /' >inline
	search shell 'python[0-9.]* +(-[A-Za-z]+ +)*-[cm] .*' | cut -c 1-2000 | head -n 200 >>inline
	while IFS= read -r line; do
		set -- "$@" "$line"
	done <inline
	if [ "$action" = study ]; then
		python=${python:-python3}
		list_python_programs >>python-files
	fi
	if [ -n "$python" ]; then
		echo "python $python"
		[ "$action" != survey ] || return 0
		(cd "$folder" && "$python" -B "$harness/kbundle_imports.py" scan "$sources" "$@") <python-files >imports ||
			! has_program "$python" || exit
		grep -v '^file ' imports
		sed -n 's/^file //p' imports >>python-files
	fi
	find "$sources" -type f -size -512k -regextype posix-extended -regex '.*\.(c|cc|cpp|cxx|cu|h|hpp|cuh)' |
		cat - python-files >code
	search code "\\b(system|popen|Popen|exec[lv]p?|run|call|check_call|check_output)\\([[( ]*f?[\"']$name" |
		sed "s/.*[\"']//" | sort -u - programs interpreters | while IFS= read -r program; do
		case $(cd "$folder" && command -v -- "$program") in
		"${sources%/*}"/*) ;;
		/*) [ -d "$program" ] || echo "program $program" ;;
		'') echo "absent $program" >>absent ;;
		esac
	done
	search code "[\"']lib[A-Za-z0-9_.+-]+\\.so[.0-9]*[\"']" | tr -d "\"'" | sort -u | while IFS= read -r library; do
		! has_library "$library" || [ -n "$(find "$sources" -name "$library")" ] || echo "library $library"
	done
	[ "$action" != survey ] || cat absent
}

starts() {
	if ! file=$(command -v -- "$1") || [ ! -e "$file" ]; then
		# A relative path is the bundle's own, and the shell has some programs built in.
		case $1 in "${harness%/*}"/*) ;; /*) echo "the program $1" ;; esac
		return
	fi
	interpreter=$(interpreter_of "$file")
	case $interpreter in
	# A carriage return is the script's own fault.
	'' | *[[:cntrl:]]*) ;;
	*) has_program "$interpreter" || echo "the interpreter $interpreter" ;;
	esac
	ldd "$file" 2>&1 | sed -nE "s/^[[:space:]]*([^ ]+) => not found/the library \\1/p
		s/.*\\/([^/]+): version .([^ ]+)' not found.*/the version \\2 of the library \\1/p"
}

files() {
	folders=$1
	shift
	for each; do
		echo "$folders" | tr ':' '\0' | tr -d '\n' | xargs -0 -I {} find -H {} -maxdepth 6 -name "$each" -print -quit 2>/dev/null |
			grep -q . || echo "$each"
	done
}

action=$1
shift
case $action in
scan | survey | study) scan "$@" ;;
starts | files) "$action" "$@" ;;
programs) for each; do has_program "$each" || echo "$each"; done ;;
libraries) for each; do has_library "$each" || echo "$each"; done ;;
esac
