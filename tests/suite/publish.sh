#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/paper.sh
. "$TOP/tests/paper.sh"

fixtures() {
	make_paper
	mkdir nasty
	(cd nasty && cp "$(nasty_paper)" ../nasty.tar)
}

DOI=10.5281/zenodo.12_34
NASTY_PAPER=$FIXTURES/nasty.tar

cffconvert() {
	[ -d "$TOP/build/cffconvert" ] || skip './bootstrap check-all has not installed cffconvert'
	PYTHONPATH=$TOP/build/cffconvert python3 "$TOP/build/cffconvert/bin/cffconvert" "$@"
}

# usage: typeset_body BODY
# Leaves the letters that were set, without spaces, in the file letters.
typeset_body() {
	needs bibtex pdflatex
	printf '%s\n' '\documentclass[twocolumn]{article}\usepackage{url}\showoutput\begin{document}' "$1" '\end{document}' >paper.tex
	pdflatex -interaction=nonstopmode -halt-on-error paper >tex.log || fail "$(grep -A 5 '^!' paper.log)"
	[ -e refs.bib ] && bibtex paper >bibtex.log && pdflatex -interaction=nonstopmode -halt-on-error paper >tex.log
	sed -n 's/^\.*\\O[TM][A-Z0-9]*\/[^ ]* \(.\)$/\1/p' paper.log | tr -d '\n' >letters
}

test_a_citation_has_the_id_commit_and_address() {
	local format commit
	commit=$(git -C "$FIXTURES/repo" rev-parse HEAD)
	for format in bibtex biblatex text cff appendix; do
		exits 0 kbundle cite "$PAPER" --format $format --doi "https://doi.org/$DOI"
		has out "$(id_of "$PAPER")" "swh:1:rev:$commit" "$DOI" 'Faster sweeps' CPU
		is_empty_file err
		exits 0 kbundle cite "$PAPER" --format $format
		has err 'an id is not an address'
	done
	exits 0 kbundle cite "$RUNS" --url 'https://example.org/a b{.tar'
	equal "$(grep -c '^@misc{sweep-' out) $(grep -c 'url = {https://example.org/a%20b%7B.tar}' out)" '9 9'
	exits 0 kbundle cite "$PAPER" --format biblatex
	has out '@software{paper-' "swhid = {swh:1:rev:$commit}" 'license = {{MIT}}'
	refuses 2 'expected bibtex' kbundle cite "$PAPER" --format ris
	refuses 2 '--doi' kbundle cite "$PAPER" --doi zenodo
	refuses 2 '--url' kbundle cite "$PAPER" --url 'javascript:alert(1)'
	refuses 1 'id' kbundle cite "$PAPER" --id "$(id_of "$NASTY_PAPER")"
}

is_empty_file() {
	equal "$(cat "$1")" ''
}

test_bibtex_and_LaTeX_set_every_character_as_text() {
	kbundle cite "$NASTY_PAPER" --doi $DOI -o refs.bib
	kbundle cite "$PAPER" --format biblatex --doi $DOI >>refs.bib
	kbundle cite "$NASTY_PAPER" --format appendix --url 'https://example.org/a_b%20#c' -o appendix.tex
	kbundle export "$NASTY_PAPER" --format latex -o table.tex
	typeset_body '\nocite{*}\bibliographystyle{plain}\bibliography{refs}'
	has letters '=100%of' 'inputf/etc/passwdg' "$(id_of "$NASTY_PAPER")" 'Fastersweeps' "$DOI"
	lacks bibtex.log error
	typeset_body '\input{appendix}'
	has letters 'inputf/etc/passwdg' 'kbundlererunartifact.tar' '1.82x' 'variation:5%'
	typeset_body '\input{table}'
	has letters '=100%of' 'inputf/etc/passwdg' 'ours10.00s' 'base18.20s'
	lacks letters root:
}

test_a_citation_and_an_appendix_fit_a_column() {
	for b in "$PAPER" "$TOP"/bundles/softmax-*.tar; do
		kbundle cite "$b" --doi $DOI >>refs.bib
		kbundle cite "$b" --doi $DOI --kbundle-url https://example.org/kbundle/releases --format appendix >>appendix.tex
	done
	typeset_body '\input{appendix}\nocite{*}\bibliographystyle{plain}\bibliography{refs}'
	has letters "Id:$(id_of "$PAPER")" "id$(id_of "$PAPER")"
	lacks paper.log 'Overfull \hbox'
	# Without an address, an entry needs no package.
	kbundle cite "$PAPER" >refs.bib
	printf '%s\n' '\documentclass{article}\begin{document}\nocite{*}\bibliographystyle{plain}\bibliography{refs}\end{document}' >bare.tex
	for program in pdflatex bibtex pdflatex; do
		exits 0 $program bare
	done
}

test_any_Unicode_gets_through_bibtex_and_pdflatex() {
	local style
	lines_repo repo 1 1 1
	# The licence has every character of the blocks for Latin, Greek and signs, and marks on TeX's own characters.
	change repo '.title = "μs ≥ 2× Nguyễn m² ﬁn ＼input{x} 中文 🚀" | .workload.name = .title
		| .authors = ["Lễ, Đức", "Ørsted and Søn", "李, 小龙", "e\u0301%, Łu\u00a0and\u00a0ą，b"]
		| .license = ([range(160; 1024), range(7680; 7936), range(8192; 8704), range(8704; 8960), range(65281; 65375)]
			| map([., 32] | implode) | add) + "%\u0301 {\u0489 \\\u20d7 a\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a"'
	b=$(bundle repo)
	exits 0 kbundle cite "$b" --doi $DOI -o refs.bib
	has err 'pdflatex lacks some of these characters'
	has refs.bib '{\ensuremath{\mu}}s {\ensuremath{\geq}} 2' 'Nguy{\ensuremath{\tilde{\mbox{{\^{e}}}}}}n' '中文'
	for style in abbrv alpha; do
		rm -f paper.aux paper.bbl
		typeset_body "\\nocite{*}\\bibliographystyle{$style}\\bibliography{refs}"
		has letters Nguy 'm2' 'inputfxg[U+4E2D][U+6587][U+1F680]' rstedandS
		lacks bibtex.log error
		lacks paper.log 'Missing character'
	done
	equal "$(tr -d '\n' <paper.bbl | grep -o ' and ' | wc -l)" 1
	kbundle cite "$b" --format appendix -o appendix.tex
	kbundle export "$b" --format latex -o table.tex
	rm refs.bib
	typeset_body '\input{appendix}\input{table}'
	has letters Nguy '[U+4E2D]'
	lacks paper.log 'Missing character'
}

# usage: appendix_block BUNDLE SECTION
appendix_block() {
	kbundle cite "$1" --format appendix --doi $DOI | sed -n "/subsection{$2/,/end{verbatim}/p" |
		sed -n '/begin{verbatim}/,${/verbatim/!p}'
}

test_the_commands_of_the_appendix_work() {
	paper_repo ".command = {run: [\"echo\", \"1000\"]} | .matrix = {axes: {n: [1]}}"
	bundle repo
	cp "$(kbundle collect bundles -s "$KEY")" artifact.tar
	appendix_block artifact.tar Experiment >commands
	# shellcheck source=/dev/null
	. ./commands
	has out.html '>verified<' '>reproduced<'
}

test_the_appendix_says_how_to_get_kbundle() {
	exits 0 kbundle cite "$PAPER" --format appendix --kbundle-url 'https://example.org/k b}'
	has out "Get $(kbundle --version) or later from \\url{https://example.org/k%20b%7D}" 'web page' 'pip install' index.txt
	lacks out --kbundle-url
	exits 0 kbundle cite "$TOP"/bundles/tiling/tiling-[0-9a-f]*.tar --format appendix
	has out '% To say where' 'web page'
	lacks out index.txt
	refuses 2 --kbundle-url kbundle cite "$PAPER" --format appendix --kbundle-url example.org
}

test_the_appendix_checks_a_file_without_kbundle() {
	local fault
	# As copied from a PDF, which keeps no run of spaces.
	{ appendix_block "$PAPER" Experiment | grep '^id=' && appendix_block "$PAPER" Checking; } | tr -s ' ' >commands
	cp "$PAPER" artifact.tar
	exits 0 sh commands
	equal "$(cat out)" intact
	mv x good
	for fault in 'echo >>data/results.csv' 'touch data/more' 'rm data/index.txt' 'echo >>tagmanifest-sha256.txt' \
		'ln -sf ../../good/data/index.txt data' 'rm data/index.txt && sed -i /index.txt/d manifest-sha256.txt'; do
		rm -rf x bad && cp -r good bad
		(cd bad && eval "$fault")
		tar -cf artifact.tar bad
		exits 1 sh commands
		lacks out intact
	done
}

test_the_two_guides_work_as_written() {
	# Small sizes, and claims that no noise can upset.
	steps() {
		awk '/^## Without the author/ { exit } /^```/ { inside = /sh/; next } inside' "$TOP/doc/$1.md" | sed 's/512/32/; s/"atLeast": 3/"atLeast": 0.0001/' >steps
		# shellcheck source=/dev/null
		. ./steps
	}
	example matmul '.matrix.axes.n = [16, 32]'
	steps authors
	mkdir committee
	cp paper/* committee/artifact.tar
	id=$(grep -o 'sha256:[0-9a-f]*' artifact.bib)
	cd committee
	steps reviewers >said
	has said "verified: $id"
	equal "$(grep -c '^\(Table 1\|Figure 2\): paper .*, holds; claimed ' said)" 2
	has review.html '>verified<' '>holds<' 'tiled.c'
}

test_cffconvert_and_Zenodo_get_the_title_as_it_is() {
	kbundle cite "$NASTY_PAPER" --format cff --doi $DOI --url https://example.org/paper.tar -o CITATION.cff
	cffconvert --validate
	cffconvert -f zenodo >converted
	holds converted '.title == env.NASTY'
	kbundle cite "$PAPER" --format cff -o CITATION.cff --force
	cffconvert --validate
	has CITATION.cff 'license: "MIT"'
	exits 0 kbundle cite "$NASTY_PAPER" --format zenodo
	holds out '.title == env.NASTY and .upload_type == "dataset" and .creators[1].name == "Lab, Example"
		and (.description | contains("&lt;script&gt;") and (contains("<script") | not))'
	has err 'no licence that Zenodo knows'
}

test_CSV_holds_the_figures_and_no_formula() {
	to_json() {
		python3 -c 'import csv, json, sys; print(json.dumps(list(csv.DictReader(sys.stdin))))'
	}
	kbundle export "$PAPER" --where n=20 | to_json >rows
	holds rows 'map([.implementation, .median_ns, .launches]) == [["ours", "20000", "5"], ["same", "20020", "5"],
		["base", "36400", "5"]]'
	kbundle export "$NASTY_PAPER" | to_json >rows
	member "$NASTY_PAPER" data/results.csv | to_json >>rows
	holds rows "length == 3 and all(.[]; .workload == \"'\" + env.NASTY)"
}

test_exported_records_import_with_the_same_digests() {
	kbundle export "$PAPER" --format kernelindex -o records.jsonl
	imported records.jsonl
	equal "$(kbundle show --json bundles | jq .runDigest | sort)" "$(kbundle show --json "$RUNS" | jq .runDigest | sort)"
}

test_a_list_ranks_within_groups_with_ties_and_attestations() {
	paper_repo
	bundle repo --mount "$PACE" --only sweep-ours-n10 --launches 3
	cp "$PAPER" bundles
	review 0 --claim 'Table 2' -o bundles
	exits 0 kbundle list --json bundles
	jq -s 'group_by(.group) | map(map("\(.name) \(.rank) \(.tied) \(.attestations | length)")) | sort' out >groups
	holds groups 'length == 4 and (map(length) | sort) == [1, 3, 3, 3] and
		any(.[]; . == ["sweep-ours-n20 1 true 1", "sweep-same-n20 1 true 0", "sweep-base-n20 3 false 1"])'
	exits 0 kbundle list bundles --where n=20 --where 'implementation=[ob]*'
	equal "$(grep -c 'attested: 1 reproduced' out) $(wc -l <out)" '2 3'
	refuses 2 'pick none' kbundle list bundles --where n=21
	refuses 2 'KEY=PATTERN' kbundle list bundles --where n
	echo damage >bundles/broken.tar
	exits '1|2' kbundle list bundles
	has out 'sweep n=40'
}

test_show_fits_a_screen_and_names_attestations() {
	usual_pace
	cp "$RUNS"/sweep-ours-n10-* run.tar
	kbundle rerun run.tar -p "$PUB" --mount "$PACE" -o .
	exits 0 kbundle show run.tar
	has out 'evidence     reproducible' 'attested     reproduced' 'samples      9.880 us |' 'pin          main at' 'protocol '
	[ "$(wc -l <out)" -le 30 ]
	exits 0 kbundle show "$NASTY_PAPER"
	has out "$NASTY"
}

test_compare_shows_what_differs() {
	paper_repo '.matrix.axes.n = [10] | .protocol.margin = 0.1 | .sources += ["notes.txt"]'
	echo '# changed' >>repo/bench.sh
	touch repo/notes.txt
	commit repo
	exits 0 kbundle compare "$RUNS"/sweep-ours-n10-* "$(bundle repo --mount "$PACE" --only ours)"
	has out bench.sh notes.txt margin "$(git -C repo rev-parse HEAD)"
}

run_tests
