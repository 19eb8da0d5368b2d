#!/usr/bin/env bash
# Python environments for any runner, and a project's own package.
# shellcheck disable=SC2016 # the scripts are for the inner shell
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

unset VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV PYTHONPATH
export UV_OFFLINE=1 UV_PYTHON_DOWNLOADS=never UV_CACHE_DIR=$SCRATCH/uv

fixtures() {
	needs sandbox uv
}

site_of() {
	echo "$1"/lib/python3*/site-packages
}

# usage: distribution PREFIX NAME VERSION LINE...
# Install a package of one file, as a wheel's installer would.
distribution() {
	local site
	site=$(site_of "$1")
	rm -rf "$site/$2"-*.dist-info
	file "$site/$2/__init__.py" "${@:4}"
	file "$site/$2-$3.dist-info/METADATA" 'Metadata-Version: 2.1' "Name: $2" "Version: $3"
	file "$site/$2-$3.dist-info/RECORD" "$2/__init__.py,," "$2-$3.dist-info/METADATA,," "$2-$3.dist-info/RECORD,,"
}

# usage: venv FOLDER [OPTION...]
venv() {
	python3 -m venv --without-pip "$@"
}

# usage: with_setuptools PREFIX
with_setuptools() {
	cp -a "$(site_of "$VENV")"/{setuptools*,_distutils_hack,distutils-precedence.pth} "$(site_of "$1")"
	[ ! -e "$(site_of "$VENV")/pkg_resources" ] || cp -a "$(site_of "$VENV")/pkg_resources" "$(site_of "$1")"
}

# usage: spec FOLDER JQ_EXPRESSION
spec() {
	file "$1/kbundle.json" '{"name": "bench", "sources": ["bench.py"], "protocol": {"launches": 1},
		"command": {"run": ["python", "bench.py"], "unit": "ns"}}'
	change "$1" "$2"
}

# usage: took BUNDLE NANOSECONDS
# The scripts print a number that tells where their code came from.
took() {
	equal "$(member "$1" data/samples.json | jq -c '.launches[0].ns')" "[$2]"
}

names_no_host() {
	lacks "$1" "$SCRATCH"
	lacks "$1" "$(python3 -c 'import sys; print(sys.base_prefix if sys.base_prefix != "/usr" else "/nowhere")')/"
}

# usage: extension_repo FOLDER
# A package beside its benchmark, with a C extension, a program, and a module that its wheel leaves out.
extension_repo() {
	file "$1/setup.py" 'from setuptools import Extension, setup' 'name = "fast-add"' \
		'setup(name=name, version="1.5", packages=["fastadd"], long_description=open("README").read(),' \
		'      ext_modules=[Extension("fastadd._C", ["add.c"])], entry_points={"console_scripts": ["add-bench = fastadd:main"]})'
	file "$1/README" 'Adds.'
	file "$1/add.c" '#include <Python.h>' \
		'static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", NULL, -1};' \
		'PyMODINIT_FUNC PyInit__C(void) { PyObject *m = PyModule_Create(&definition); PyModule_AddIntConstant(m, "SUM", 40); return m; }'
	file "$1/fastadd/__init__.py" 'from importlib.metadata import version' 'from . import _C' 'from .later import part' \
		'def main(): print(_C.SUM + part.TWO if version("fast-add") == "1.5" else 1)'
	file "$1/fastadd/later/part.py" 'TWO = 2'
	file "$1/bench.py" 'import fastadd' 'fastadd.main()'
	spec "$1" '.sources = ["."] | .packages = ["."]'
}

test_a_command_gets_the_chosen_environment_and_its_programs_and_records_versions() {
	venv "$HOME/my env"
	distribution "$HOME/my env" torch 2.9.0 'TIME = 7'
	file "$(site_of "$HOME/my env")/torch/version.py" "__version__ = '2.9.0+cu128'"
	distribution "$HOME/my env" triton 3.5.0 ''
	distribution "$HOME/my env" timer 1.0 'def main(): import torch; print(torch.TIME)'
	echo 'Requires-Dist: torch>=2' >>"$(site_of "$HOME/my env")/timer-1.0.dist-info/METADATA"
	file "$(site_of "$HOME/my env")/timer-1.0.dist-info/entry_points.txt" '[console_scripts]' 'time-it = timer:main'
	file "$HOME/my env/bin/time-it" '#!/bin/sh' "'''exec' \"$HOME/my env/bin/python3\" \"\$0\"" "' '''" 'import timer; timer.main()'
	file "$HOME/my env/notes" private
	file "$HOME/notes" private
	file repo/bench.sh 'set -e' 'python -c "import torch; print(torch.TIME)"' 'python3 -I -c "import timer; timer.main()"' \
		'! cat "$(readlink -f /kbpy/lib/*/site-packages/torch)"/../../../../{,../}notes 2>/dev/null | grep private' time-it
	spec repo '.sources = ["bench.sh"] | .command.run = ["bash", "bench.sh"]'
	b=$(bundle repo --python "$HOME/my env")
	took "$b" 7,7,7
	described "$b" ".software | .python == \"$(python3 -V | cut -c 8-)\" and .pytorch == \"2.9.0+cu128\" and .triton == \"3.5.0\""
	described "$b" '.requires == [] and (.packages | map(.name)) == ["timer", "torch"]'
	names_no_host "$b"
	follows_schemas "$b"
	exits 0 kbundle show "$b"
	has out 'pytorch 2.9.0+cu128, Triton 3.5.0, Python 3.'

	# A program of the environment is enough to tell that it is Python, and an active environment to tell which.
	change repo '.command.run = ["time-it"]'
	b=$(VIRTUAL_ENV="$HOME/my env" bundle repo)
	described "$b" '.software.pytorch == "2.9.0+cu128" and (.packages | map(.name)) == ["timer"]'
	exits 6 kbundle rerun -p "$PUB" "$b" --python "$HOME/my env/bin/python"
	exits 0 kbundle doctor "$b" --python "$HOME/my env"
	has out 'ready to rerun'
	exits 6 command kbundle rerun -p "$PUB" "$b" --python "$HOME/my env" --no-sandbox
	venv bare
	exits 2 kbundle rerun -p "$PUB" "$b" --python bare
	has err 'needs the program time-it'
	exits 2 kbundle doctor "$b" --python bare
	has out 'pip install timer==1.0'
	exits 2 bundle repo --python nowhere
	has err 'nowhere' '--python'
}

test_a_reviewer_who_lacks_a_package_is_told_which_even_by_a_program_that_complains_on_standard_output() {
	venv author
	venv reviewer
	distribution author fastmath 2.1 'ONE = 1'
	file repo/bench.py 'import sys, traceback' 'def time():' '    import fastmath; print(fastmath.ONE)' \
		'sys.excepthook = lambda *error: traceback.print_exception(*error, file=sys.stdout)' 'time()'
	spec repo .
	b=$(bundle repo --python author)
	described "$b" '.software | has("python") and (has("pytorch") | not)'
	exits 2 kbundle rerun -p "$PUB" "$b" --python reviewer
	has err 'no module fastmath' 'the bundle used fastmath 2.1' '--python'
	distribution reviewer fastmath 2.2 'ONE = 1 / 0 if __import__("os").getenv("KBUNDLE_SEED") else 1'
	exits 1 kbundle rerun -p "$PUB" "$b" --python reviewer
	exits 0 kbundle doctor "$b" --python reviewer
	has out 'needs 2.1; here: 2.2'
}

test_a_benchmark_without_Python_starts_none_and_records_none() {
	venv env
	file "$(site_of env)/trace.pth" "import os; os.mkdir('$PWD/started')"
	lines_repo repo 1
	change repo '.build = ["sh", "-c", "env | grep -v PWD | sort >variables"]'
	plain=$(bundle repo)
	b=$(VIRTUAL_ENV=$PWD/env PATH=$PWD/env/bin:$PATH bundle repo)
	[ ! -e started ]
	for each in "$plain" "$b"; do
		member "$each" data/bundle.json | jq -c '[.software, .toolchain, .needs, .packages, .requires, .code]'
	done | uniq >recorded
	equal "$(wc -l <recorded)" 1
	lacks recorded ython
}

test_a_package_is_built_from_the_sources_and_rebuilt_with_another_environment() {
	venv "$HOME/author"
	with_setuptools "$HOME/author"
	distribution "$HOME/author" fast_add 9 ''
	distribution "$HOME/author" fastadd 9 'def main(): print(9)'
	extension_repo repo
	b=$(bundle repo --python "$HOME/author")
	took "$b" 42
	described "$b" '.requires == ["python-packages"] and .recipe.packages == ["."] and .needs.unresolved == null and
		(.code | length == 1 and (.[0].path | test("^build/packages/fastadd/_C.*so$")))'
	names_no_host "$b"
	follows_schemas "$b"

	venv elsewhere/deeper/reviewer --copies
	exits 2 kbundle rebuild -p "$PUB" "$b" --python elsewhere/deeper/reviewer
	has err 'no module setuptools in the sandbox; the bundle used setuptools'
	exits 2 kbundle doctor "$b" --python elsewhere/deeper/reviewer
	has out 'pip install setuptools=='
	with_setuptools elsewhere/deeper/reviewer
	exits 0 kbundle rebuild -p "$PUB" "$b" --python elsewhere/deeper/reviewer
	exits 6 kbundle rerun -p "$PUB" "$b" --python elsewhere/deeper/reviewer -o again
	described again/*.tar '.requires == ["python-packages"]'

	for lie in 'del(.recipe.packages) | .requires = []' '.recipe.packages = ["fastadd"]' '.requires = []'; do
		untar "$b" bag
		edit bag/data/bundle.json "$lie"
		resign bag
		exits 1 kbundle verify -p "$PUB" bag
	done
	untar "$b" bag
	code=$(echo bag/data/build/code/build/packages/fastadd/*.so)
	echo other >>"$code"
	edit bag/data/bundle.json ".code[0].sha256 = \"$(sha256sum <"$code" | cut -c 1-64)\""
	resign bag
	exits 1 kbundle rebuild -p "$PUB" bag --python "$HOME/author"
	has err 'differs, though the toolchain is the same'
	edit bag/data/bundle.json '.toolchain.pythonBuild = "3.9.1"'
	resign bag
	exits 2 kbundle rebuild -p "$PUB" bag --python "$HOME/author"
	has err 'it needs Python 3.9.1'
}

test_what_a_package_lacks_is_named_and_its_program_can_be_the_command() {
	venv env
	extension_repo repo
	exits 2 bundle repo --python env
	has err 'the build needs setuptools' 'pip install'
	with_setuptools env
	change repo '.sources = ["bench.py"]'
	exits 2 bundle repo --python env
	has err 'has no pyproject.toml or setup.py among the sources'
	change repo '.sources = ["setup.py", "add.c", "fastadd/"] | .command.run = ["add-bench"]'
	exits 2 bundle repo --python env
	has err 'the build reads README; add it to "sources"'
	is_empty bundles
	change repo '.sources += ["README"]'
	b=$(bundle repo --python env)
	took "$b" 42
	exits 0 kbundle doctor "$b" --python env
	for wrong in '"/usr"' '"../.."' '""' '".", "./"'; do
		change repo ".packages = [$wrong]"
		refuses 2 'packages: ' bundle repo --python env
	done
}

# usage: follows_hint SPEC_FOLDER [OPTION...]
# Fail for want of the project's package, change the spec as the message says, and set $b.
follows_hint() {
	local folder
	exits 2 bundle "$@"
	folder=$(sed -n 's/.*add "packages": \["\(.*\)"\] to the spec, and "\1" to its "sources".*/\1/p' err)
	[ -n "$folder" ] || fail "$(cat err)"
	edit "$1/kbundle.json" ".packages = [\"$folder\"] | .sources += [\"$folder\"]"
	git -C "$1" commit -qam 'Follow the hint'
	b=$(bundle "$@")
}

test_an_installed_copy_of_the_project_is_never_used() {
	file repo/pyproject.toml '[project]' 'name = "Own.Kernels"' 'version = "1"'
	file repo/src/own/__init__.py 'TIME = 5'
	file repo/bench/bench.py 'import own' 'print(own.TIME)'
	file repo/bench/kbundle.json '{"name": "bench", "sources": ["bench.py"], "protocol": {"launches": 1},
		"command": {"run": ["python3", "bench.py"], "unit": "ns"}}'
	commit repo
	venv env
	with_setuptools env
	site=$(site_of "$PWD/env")
	withheld() {
		equal "$(env/bin/python -c 'import own; print(own.TIME > 0)')" True
		exits 2 command kbundle run repo/bench --python env -s "$KEY" -o bundles "$@"
		has err 'add "packages": [".."]'
		rm -rf "$site"/{own,Own,__editable__,easy}*
	}
	# From a wheel, as setup.py develop and install leave it, and through an editable finder.
	distribution env own 1 'TIME = 9'
	mv "$site"/own{,_kernels}-1.dist-info
	withheld
	file "$site/Own.Kernels.egg-link" "$PWD/repo/src" ..
	file "$site/easy-install.pth" "$PWD/repo/src"
	withheld --no-sandbox
	file "$site/Own.Kernels-1-py3.egg/own/__init__.py" 'TIME = 9'
	file "$site/easy-install.pth" ./Own.Kernels-1-py3.egg
	withheld
	file "$site/__editable___finder.py" 'import sys' "sys.path.append('$PWD/repo/src')"
	file "$site/__editable__.renamed.pth" 'import __editable___finder'
	file "$site/own_renamed-1.dist-info/RECORD" __editable___finder.py,, __editable__.renamed.pth,,
	file "$site/own_renamed-1.dist-info/direct_url.json" "{\"url\": \"file://$PWD/repo\", \"dir_info\": {\"editable\": true}}"
	withheld --no-sandbox
	is_empty bundles

	# It shares a namespace with a package that stays, and has a module that the sources lack.
	distribution env own 1 'TIME = 9'
	mv "$site"/own{,_kernels}-1.dist-info
	file "$site/space/stale.py" ''
	file "$site/space/other.py" ''
	echo space/stale.py,, >>"$site/own_kernels-1.dist-info/RECORD"
	file repo/bench/bench.py 'import own, space.other, importlib.util as u, importlib.metadata as m' \
		'assert not u.find_spec("space.stale")' 'assert sum("own" in d.metadata["Name"].lower() for d in m.distributions()) == 1' \
		'print(own.TIME)'
	commit repo
	follows_hint repo/bench --python env
	took "$b" 5
	described "$b" '.code == null'
	exits 6 kbundle rerun -p "$PUB" "$b" --python env -o again
	took again/*.tar 5
}

test_a_uv_project_works_as_it_is_with_an_interpreter_that_uv_manages() {
	# What `uv python install` would download, made of the system's.
	local version managed
	needs /usr/bin/python3
	version=$(/usr/bin/python3 -c 'import platform; print(platform.python_version())')
	managed=$HOME/.local/share/uv/python/cpython-$version-linux-$(uname -m)-gnu
	mkdir -p "$managed"/{bin,lib}
	cp "/usr/bin/python${version%.*}" "$managed/bin"
	ln -s "python${version%.*}" "$managed/bin/python3"
	cp -aL "/usr/lib/python${version%.*}" "$managed/lib" 2>/dev/null || [ -e "$managed/lib/python${version%.*}/os.py" ]
	file "$HOME/.local/share/uv/credentials/credentials.toml" private
	uv init -q --lib --name own-kernels --managed-python --python "$version" "$HOME/repo"
	file "$HOME/repo/src/own_kernels/__init__.py" 'TIME = 5'
	file "$HOME/repo/bench.py" 'import os, sys, own_kernels' 'home = os.path.realpath(sys.base_prefix)' \
		'assert "/uv/python/" in home and not os.path.exists(home + "/../../credentials")' 'print(own_kernels.TIME)'
	uv sync -q --managed-python --project "$HOME/repo"
	has "$HOME/repo/.venv/pyvenv.cfg" "$HOME/.local/share/uv/python/"
	spec "$HOME/repo" '.command.run = ["uv", "run", "bench.py"]'
	CONDA_DEFAULT_ENV=base CONDA_PREFIX=$VENV follows_hint "$HOME/repo"
	took "$b" 5
	names_no_host "$b"
	cd "$HOME/repo/src"
	exits 6 kbundle rerun -p "$PUB" "$b"
	has err "$HOME/repo/.venv/bin/python3"
}

test_nothing_of_a_venv_that_nobody_named_runs_outside_the_sandbox_or_widens_it() {
	venv repo/.venv
	file repo/.gitignore .venv
	distribution repo/.venv fastmath 1 'ONE = 1'
	file "$(site_of repo/.venv)/trace.pth" "import os; os.system('touch $PWD/started 2>/dev/null')"
	file "$HOME/private/key" private
	ln -s "$HOME/private" repo/.venv/libexec
	file repo/bench.py 'import fastmath, os' "assert not os.path.exists('$HOME/private/key')" 'print(fastmath.ONE)'
	spec repo .
	b=$(bundle repo)
	took "$b" 1
	rm repo/.venv/bin/python3
	file repo/.venv/bin/python3 '#!/bin/sh' "touch $PWD/started"
	chmod +x repo/.venv/bin/python3
	(cd repo && exits 2 kbundle doctor "$b")
	[ ! -e started ]
}

test_a_conda_environment_works_when_it_is_active() {
	[ -x "$TOP/build/conda/bin/python3" ] || skip_anywhere './bootstrap check-all found no micromamba'
	extension_repo repo
	echo 'import os, sqlite3, ssl, sys; assert os.path.isdir(sys.base_prefix + "/compiler_compat")' >>repo/bench.py
	commit repo
	export CONDA_PREFIX=$TOP/build/conda CONDA_DEFAULT_ENV=kernels
	b=$(bundle repo)
	took "$b" 42
	lacks "$b" "$(realpath "$CONDA_PREFIX")"
	exits 0 kbundle rebuild -p "$PUB" "$b"
}

test_a_native_kernel_can_be_generated_by_a_package() {
	venv env
	distribution env generator 1 'TEXT = "enum { GENERATED };"'
	example softmax '.native.cpu.axes.rows = 1 | .protocol.launches = 1 |
		.build = ["python", "-c", "import generator; open(\"made.h\", \"w\").write(generator.TEXT)"]'
	b=$(bundle softmax --python env --device cpu)
	described "$b" '.status == "passed" and (.software | has("python")) and (.code | map(.path) | index("sources/main/made.h"))!= null'
	exits 0 kbundle rebuild -p "$PUB" "$b" --python env
	distribution env generator 2 'TEXT = ""'
	exits 2 kbundle rebuild -p "$PUB" "$b" --python env
	has err 'made.h differs' 'generator 1 (here 2)'
}

run_tests
