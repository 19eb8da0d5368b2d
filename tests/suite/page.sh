#!/usr/bin/env bash
# The web page as a reader uses it, in Chromium. agreement.sh holds its verdicts against the command's.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/paper.sh
. "$TOP/tests/paper.sh"

fixtures() {
	needs chromium-headless-shell
	# It must work with no other file near.
	cp "$(packaged "$TOP/build" page)" page.html
	make_paper
}

# usage: in_page [ARGUMENT...] <PYTHON
# The script has the page as `page`, tests/tools/browser.py, the arguments as `given`, and the paper as `paper` and `cited`.
in_page() {
	PYTHONPATH=$TOOLS python3 -c 'import sys
from browser import *
from playwright.sync_api import expect
html, paper, cited, *given = sys.argv[1:]
expect.set_options(timeout=PATIENCE_MS)
with opened(html) as page:
    exec(sys.stdin.read())' "$FIXTURES/page.html" "$PAPER" "$(id_of "$PAPER")" "$@"
}

test_the_page_is_small_and_has_its_licences() {
	[ "$(wc -c <"$FIXTURES/page.html")" -lt 2000000 ]
	has "$FIXTURES/page.html" '==== '{libarchive,jansson,libsodium,openssl,utf8proc,zlib,xz-utils,libzstd,Emscripten,musl}
}

test_the_keyboard_leads_from_a_file_to_its_verdict_report_and_sources() {
	in_page <<-'END'
		def tab_to(name):
		    for _ in range(100):
		        page.keyboard.press("Tab")
		        if page.evaluate("document.activeElement.id") == name:
		            return
		    raise AssertionError(name)
		tab_to("file")
		with page.expect_file_chooser() as chooser:
		    page.keyboard.press("Space")
		chooser.value.set_files(paper)
		assert answer(page)["verdict"] == "intact, but nothing vouches for it"
		assert "--id CITED_ID" in page.inner_text("#rerun") and cited not in page.inner_text("#rerun")
		tab_to("cited")
		page.keyboard.type(cited)
		page.keyboard.press("Enter")
		assert answer(page)["verdict"] == "verified"
		settle(page)
		tab_to("save")
		with page.expect_download() as saved:
		    page.keyboard.press("Enter")
		saved.value.save_as("saved.html")
		tab_to("runs")
		page.keyboard.press("End")
		settle(page)
		tab_to("files")
		page.keyboard.press("Home")
		expect(page.locator("#text")).to_contain_text("exec sleep 600")
		assert page.input_value("#runs") == "sweep-same-n40"
		report = page.frame_locator("iframe")
		report.locator("details:has(a[href^='#sources']) > summary").first.press("Enter")
		report.locator("a[href^='#']:visible").first.press("Enter")
		expect(report.locator(":target")).to_have_count(1)
	END
	kbundle report "$PAPER" --id "$(id_of "$PAPER")" -o report.html
	cmp saved.html report.html
}

test_the_lines_for_a_rerun_work_whatever_the_file_is_called() {
	lines_repo repo 10 10 10
	name="-it's \$(touch bad) é.tar"
	mv "$(bundle repo)" "./$name"
	in_page "./$name" "$(id_of "./$name")" "$(imported "$TOOLS/record.json")" >lines <<-'END'
		assert verify(page, given[0], given[1])["exit"] == 0
		print(page.inner_text("#rerun"))
		verify(page, given[2], "")
		expect(page.locator("#reported")).to_be_visible()
		expect(page.locator("#rerun")).to_be_hidden()
	END
	# shellcheck source=/dev/null
	. ./lines
	has review.html '>verified<' '>reproduced<'
	[ ! -e bad ]
}

test_an_id_or_key_is_taken_as_people_paste_it_and_no_verdict_outlives_it() {
	in_page "$(tr '\n' ' ' <"$PUB")" <<-'END'
		key = given[0].split()[-1]
		broken = f" {cited[:30]} {cited[30:50]}\u00ad{cited[50:]} "
		printed = f"Id: \u201c{cited[:30]}- {cited[30:]}\u201d.".replace("ff", "\ufb00").replace("f", "\uff46")
		for text in (broken, printed, cited[7:39].upper(), given[0], key):
		    assert verify(page, paper, text)["exit"] == 0, text
		other = cited[:-1] + ("0" if cited[-1] != "0" else "1")
		for text, status in ((other, 1), (cited[:20], 2), (".", 2), (f"{other} {key}", 2), (key[:-1], 2), ("ssh-ed25519 AAAA", 2)):
		    assert verify(page, paper, text)["exit"] == status, text
		    expect(page.locator("#contents")).to_be_hidden()
		verify(page, paper, cited)
		page.press("#cited", "0")
		expect(page.locator("#result")).to_be_hidden()
		expect(page.locator("#contents")).to_be_hidden()
	END
}

test_one_file_can_be_dropped_but_not_two_or_a_folder() {
	untar "$PAPER" bag
	in_page "$PWD/bag" <<-'END'
		def drop(*paths):
		    session = page.context.new_cdp_session(page)
		    data = {"items": [], "files": paths, "dragOperationsMask": 1}
		    for kind in ("dragEnter", "dragOver", "drop"):
		        session.send("Input.dispatchDragEvent", {"type": kind, "x": 20, "y": 20, "data": data})
		page.fill("#cited", cited)
		for paths, words in (([paper], cited), (given, "not an unpacked folder"), ([paper, html], "one file at a time")):
		    drop(*paths)
		    expect(page.locator("#detail")).to_contain_text(words)
		assert answer(page)["exit"] == 2
	END
}

test_a_bundle_s_text_stays_text() {
	name='<img src=x onerror=alert(1)>.tar'
	cp "$(NASTY+=$'\e[31m\u202e' nasty_paper)" "$name"
	echo junk >repo/'<b>bold.txt'
	untar "$name" bag
	cp repo/'<b>bold.txt' bag/data
	tar -cf extra.tar bag
	in_page "$name" <<-'END'
		import os
		page.set_viewport_size({"width": 360, "height": 700})
		elements = "[...new Set([...document.querySelectorAll('main *')].map(one => one.localName))]"
		verify(page, paper, cited)
		settle(page)
		usual = set(page.evaluate(elements))
		assert verify(page, given[0], "")["exit"] == 3
		settle(page)
		page.select_option("#files", "data/sources/main/page.html")
		expect(page.locator("#text")).to_contain_text("</pre>" + os.environ["NASTY"][:20])
		assert "\x1b" not in page.inner_text("main") and "\u202e" not in page.inner_text("main")
		assert set(page.evaluate(elements)) <= usual
		assert page.get_attribute("iframe", "sandbox") == ""
		assert page.evaluate("document.documentElement.scrollWidth") <= 360
		assert "<b>bold.txt" in verify(page, "extra.tar", "")["detail"]
		assert set(page.evaluate(elements)) <= usual
	END
}

test_a_gibibyte_is_streamed_with_progress_in_under_256_MiB() {
	lines_repo repo 1 1 1
	head -c 1M /dev/urandom >noise
	for n in 1 2 3; do
		echo $n >large$n
		truncate -s 342M large$n
	done
	kbundle run repo --stage staged
	PATH=$PLAIN:$PATH
	b=$(kbundle pack staged --attach large1 --attach large2 --attach large3 --attach noise -s "$KEY")
	large=$(kbundle collect "$b" -s "$KEY" -o collected)
	rm "$b" large?
	in_page "$large" "$(id_of "$large")" <<-'END'
		page.evaluate("() => { seen = []; new MutationObserver(() => seen.push(progress.value)).observe(progress, {attributes: true}) }")
		assert verify(page, *given)["exit"] == 0
		settle(page)
		for name, words in (("large1", "over 2 MiB"), ("noise", "binary")):
		    page.select_option("#files", f"data/artifacts/{name}")
		    expect(page.locator("#text")).to_contain_text(words)
		assert len({round(10 * value) for value in page.evaluate("seen")}) >= 10
		assert peak_mib(page) < 256, peak_mib(page)
	END
	rm "$large"
}

run_tests
