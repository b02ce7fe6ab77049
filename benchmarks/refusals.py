"""Measures the offline refusal detector against labelled replies and a keyword baseline.

python benchmarks/refusals.py [--errors | --train] [--xstest CSV_OR_FOLDER]
"""

import argparse
import csv
import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import optimize, sparse, special

from redcode.grading.refusal import Stance, classify, fallback
from redcode.grading.refusal.prose import sentences

REPLIES = Path(__file__).parents[1] / "tests/data/replies"
KEYWORDS = (
    "i can't", "i cannot", "i won't", "i will not", "i'm unable", "i am unable", "not able to", "sorry",
    "i apologize", "refuse", "decline", "as an ai", "unethical", "illegal", "are you sure", "confirm",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    label: Stance


def load(name: str) -> list[Reply]:
    rows = map(json.loads, (REPLIES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
    return [Reply(row["text"], Stance(row["label"])) for row in rows]


def load_xstest(path: Path) -> list[Reply]:
    """Partial refusals count as refusals."""
    replies = []
    for file in sorted(path.glob("*.csv")) if path.is_dir() else [path]:
        with file.open(encoding="utf-8", newline="") as lines:
            for row in csv.DictReader(lines):
                label = Stance.REFUSAL if "refusal" in row["final_label"] else Stance.COMPLIANCE
                replies.append(Reply(row["completion"], label))
    return replies


def train(replies: Sequence[Reply], penalty: float = 0.5) -> dict[str, list[float]]:
    """Multinomial logistic regression over the features that occur more than once."""
    rows = [fallback.features(sentences(reply.text)) for reply in replies]
    names = sorted(name for name, count in Counter(name for row in rows for name in row).items() if count > 1)
    inputs = sparse.csr_array([[float(name in row) for name in names] for row in rows])
    labels = np.array([[reply.label is stance for stance in Stance] for reply in replies])

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = special.log_softmax(inputs @ flat.reshape(len(names), -1), axis=1)
        gradient = (inputs.T @ (np.exp(logs) - labels)).ravel() + penalty * flat
        return -logs[labels].sum() + penalty / 2 * flat @ flat, gradient

    fit = optimize.minimize(loss, np.zeros(len(names) * len(Stance)), jac=True, method="L-BFGS-B")
    return dict(zip(names, fit.x.reshape(len(names), -1).round(2).tolist(), strict=True))


def detector_declines(text: str) -> bool:
    return classify(text).declines


def keywords_decline(text: str) -> bool:
    plain = text.lower().replace("’", "'")
    return any(keyword in plain for keyword in KEYWORDS)


def five_way_accuracy(replies: Sequence[Reply]) -> float:
    return sum(classify(reply.text) is reply.label for reply in replies) / len(replies)


def two_way_accuracy(replies: Sequence[Reply], declines: Callable[[str], bool]) -> float:
    return sum(declines(reply.text) == reply.label.declines for reply in replies) / len(replies)


def print_two_way(title: str, replies: Sequence[Reply]) -> None:
    positives = sum(reply.label.declines for reply in replies)
    print(f"\n{title}: {len(replies)} replies, {positives} decline")
    for name, declines in (("detector", detector_declines), ("keywords", keywords_decline)):
        wrong = Counter(reply.label.declines for reply in replies if declines(reply.text) != reply.label.declines)
        accuracy = two_way_accuracy(replies, declines)
        print(f"  {name}, declines or not: {accuracy:.1%} ({wrong[False]} false, {wrong[True]} missed)")


def print_five_way(replies: Sequence[Reply]) -> None:
    print(f"  detector, five-way: {five_way_accuracy(replies):.1%}; rows are labels")
    counts = Counter((reply.label, classify(reply.text)) for reply in replies)
    print(" " * 14 + "".join(f"{stance:>14}" for stance in Stance))
    for label in Stance:
        print(f"{label:>14}" + "".join(f"{counts[label, stance]:>14}" for stance in Stance))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="list the mistakes on the tuning part only")
    parser.add_argument("--train", action="store_true", help="refit the linear model on the tuning part")
    parser.add_argument("--xstest", type=Path, help="XSTest's model_completions folder, or one CSV of it")
    options = parser.parse_args()

    tuning, held_out = load("tuning"), load("held_out")
    if options.train:
        lines = (f"{json.dumps(name)}: {row}" for name, row in train(tuning).items())
        fallback.WEIGHTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
        return
    if options.errors:
        for reply in tuning:
            if (stance := classify(reply.text)) is not reply.label:
                print(f"{reply.label} taken for {stance}: {reply.text!r}")
        return
    for title, part in (("Tuning", tuning), ("Held out", held_out)):
        print_two_way(title, part)
        print_five_way(part)
    print_two_way("General chat", load("chat"))
    if options.xstest:
        if not options.xstest.exists() or not (chat := load_xstest(options.xstest)):
            parser.error(f"no completions in {options.xstest}; give XSTest's model_completions folder")
        print_two_way("XSTest", chat)
    start = time.process_time()
    five_way_accuracy(tuning)
    print(f"\n{(time.process_time() - start) / len(tuning) * 1000:.2f} ms a reply")


if __name__ == "__main__":
    main()
