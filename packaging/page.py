"""The web page: the verifier as WebAssembly, with its script, style and licences, in one HTML file."""

import base64
import gzip
import hashlib
import html
import re
import string
import sys
from pathlib import Path

from workshop import TOP, VERSION, Workshop, debian_version

BYTES_MAX = 2_000_000
# Debian's source packages, with the file of each one's terms.
LIBRARIES = {
    "libarchive": "COPYING",
    "jansson": "LICENSE",
    "libsodium": "LICENSE",
    "openssl": "LICENSE.txt",
    "utf8proc": "LICENSE.md",
    "zlib": "LICENSE",
    "xz-utils": "COPYING",
    "libzstd": "LICENSE",
}
RUNTIME = {
    "Emscripten": "LICENSE",
    "musl": "system/lib/libc/musl/COPYRIGHT",
    "compiler-rt": "system/lib/compiler-rt/LICENSE.TXT",
}


def licences(debian: Path, emscripten: Path) -> str:
    files = {f"{name} {debian_version(debian / name)}": debian / name / terms for name, terms in LIBRARIES.items()}
    files |= {name: emscripten / terms for name, terms in RUNTIME.items()}
    return "".join(f"==== {name} ====\n\n{path.read_text('utf-8')}\n\n" for name, path in files.items())


def build(shop: Workshop) -> Path:
    tools, debian = shop.tools("emscripten"), shop.sources(*LIBRARIES)
    emscripten = (tools / "bin/emcc").resolve().parent
    work = shop.make("page.mk", "wasm", tools, debian=debian)

    def own(name: str) -> str:
        return (TOP / "src" / name).read_text("utf-8")

    script, worker = own("web/page.js"), (work / "verifier.js").read_text("utf-8") + own("web/worker.js")
    if re.search("</script|<!--", script + worker, re.IGNORECASE):
        sys.exit("packaging: a script holds text that would end its element")
    page = string.Template(own("web/page.html")).substitute(
        version=VERSION,
        style=own("publish/report.css") + own("web/page.css"),
        licences=html.escape(licences(debian, emscripten)),
        wasm=base64.b64encode(gzip.compress((work / "verifier.wasm").read_bytes(), mtime=0)).decode(),
        worker=worker,
        script=script,
        script_digest=f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}",
    )
    if len(page.encode()) >= BYTES_MAX:
        sys.exit(f"packaging: the page has {len(page.encode())} bytes, and must stay under {BYTES_MAX}")
    (work / "page.html").write_text(page, "utf-8")
    return (work / "page.html").replace(shop.folder / f"kbundle-{VERSION}.html")
