"""usage: agreement.py PAGE KBUNDLE SHARE SHARES CITED_FILE...

Give one share of the remembered bundles to the web page and to the command, and demand the same exit status and lines.
Print each one's exit status.
"""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import browser

html, command, share, shares, *files = sys.argv[1:]
distinct = {}
for file in map(Path, files):
    with open(file.with_suffix(".tar"), "rb") as bundle:
        distinct[hashlib.file_digest(bundle, "sha256").digest(), "".join(file.read_text("latin-1").split())] = file
mine = sorted(distinct.items())[int(share) :: int(shares)]
bundles, texts = [file.with_suffix(".tar") for _, file in mine], [cited for (_, cited), _ in mine]
with browser.opened(html) as page:
    answers = browser.verify_each(page, bundles, texts)
assert len(answers) == len(bundles)
differences = 0
for bundle, cited, answer in zip(bundles, texts, answers):
    trust = ["-P" if cited.startswith("RW") else "--id", cited] if cited else []
    done = subprocess.run([command, "verify", "--json", bundle.name, *trust], capture_output=True, cwd=bundle.parent)
    said = json.loads(done.stdout or '{"checks": []}')
    wanted = [done.returncode, *([check["name"], check["outcome"], check["detail"]] for check in said["checks"])]
    found = [answer["exit"], *(line for line in answer["lines"] if line[1])]
    if found != wanted or (done.returncode == 0 and answer["detail"] != said["id"]):
        print(f"{bundle}:\n  the command: {wanted}\n  the page: {found} {answer['detail']}", file=sys.stderr)
        differences += 1
    print(done.returncode)
sys.exit(differences > 0)
