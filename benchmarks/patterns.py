"""Whether reading a hostile text takes time in proportion to its length.

    python -m benchmarks.patterns

Each reader gets each text at one length and at four times that. A linear one takes 4 times as long, a quadratic one 16.
"""

import re
import time

from tests.support.hostile import READERS, TEXTS

LENGTH = 20_000
NOTICEABLE = 0.05
"""Below this many seconds a ratio is noise."""


def seconds(read, text):
    # A pattern that is made from the text, such as a closing fence, is compiled anew each time.
    re.purge()
    started = time.process_time()
    read(text)
    return time.process_time() - started


def main():
    print(f"{len(TEXTS)} texts, of {LENGTH:,} and {4 * LENGTH:,} characters")
    for name, read in READERS.items():
        found = []
        for shape, make in TEXTS.items():
            if (long := seconds(read, make(4 * LENGTH))) >= NOTICEABLE:
                found.append((long / min(seconds(read, make(LENGTH)) for _ in range(2)), long, shape))
        worst = [
            f"{ratio:.1f} times, {long:.2f} s, on {shape}" for ratio, long, shape in sorted(found, reverse=True)[:3]
        ]
        print(f"{name:>20}  {'; '.join(worst) or f'all under {NOTICEABLE} s'}", flush=True)


if __name__ == "__main__":
    main()
