"""The web page in a real browser, opened from file:// with no network. For the tests and the benchmark."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

PATIENCE_MS = 120_000
ANSWER = """() => ({
    exit: Number(result.dataset.exit), verdict: verdict.textContent, detail: detail.textContent,
    lines: [...checks.rows].map(row => [...row.cells].map(cell => cell.textContent)),
})"""
EACH = f"""async ([texts, patience]) => {{
    const answers = [], all = document.getElementById("all");
    all.remove();
    for (const [index, one] of [...all.files].entries()) {{
        const chosen = new DataTransfer();
        chosen.items.add(one);
        [file.files, cited.value] = [chosen.files, texts[index]];
        file.dispatchEvent(new Event("change"));
        answers.push(await new Promise((resolve, reject) => {{
            new MutationObserver((_, self) => {{ self.disconnect(); resolve(({ANSWER})()) }})
                .observe(result, {{attributeFilter: ["data-exit"]}});
            setTimeout(reject, patience, `no verdict on ${{one.name}}`);
        }}));
    }}
    return answers;
}}"""


@contextlib.contextmanager
def opened(html: str, **options: Any) -> Iterator[Page]:
    """It fails afterwards if the page asked the network for anything, or if a script went wrong."""
    faults: list[object] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell"))
        page = browser.new_context(offline=True, **options).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on(
            "request", lambda request: None if request.url[:5] in ("file:", "blob:") else faults.append(request.url)
        )
        page.goto(Path(html).resolve().as_uri())
        yield page
        browser.close()
    if faults:
        raise AssertionError(faults)


def answer(page: Page) -> Any:
    page.locator("#result[data-exit]").wait_for()
    return page.evaluate(ANSWER)


def verify(page: Page, path: str | Path, cited: str) -> Any:
    page.set_input_files("#file", [])
    page.fill("#cited", cited)
    page.set_input_files("#file", path)
    return answer(page)


def verify_each(page: Page, paths: list[Path], cited: list[str]) -> Any:
    """As `verify` for each, but faster: a script in the page chooses the files and waits for the verdicts."""
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('input'), {type: 'file', id: 'all', multiple: 1}))"
    )
    page.set_input_files("#all", paths)
    return page.evaluate(EACH, [cited, PATIENCE_MS])


def settle(page: Page) -> None:
    """Wait until the report and the list of files are there."""
    page.locator("#files option").first.wait_for(state="attached")


def peak_mib(page: Page) -> float:
    """The most memory that the process of the page and its worker has held, as Linux counts it."""
    assert page.context.browser is not None
    processes = page.context.browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    statuses = [Path(f"/proc/{one['id']}/status").read_text() for one in processes if one["type"] == "renderer"]
    return max(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) / 1024
