"""usage: page.py HTML BUNDLE KEY ROUNDS

Verify a bundle in the web page, in Chromium. Print the median seconds from choosing the file to the verdict, and the
peak MiB of the page's process. It needs Playwright, and tests/tools on PYTHONPATH.
"""

import statistics
import sys
import time

from browser import opened, peak_mib, settle, verify


def main(html: str, bundle: str, key: str, rounds: str) -> None:
    times, peaks = [], []
    for _ in range(int(rounds)):
        with opened(html) as page:
            start = time.perf_counter()
            answer = verify(page, bundle, key)
            times.append(time.perf_counter() - start)
            if answer["exit"] != 0:
                sys.exit(answer["detail"])
            settle(page)
            peaks.append(peak_mib(page))
    print(statistics.median(times), max(peaks))


main(*sys.argv[1:])
