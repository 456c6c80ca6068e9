"""Mail: how much spam each trick gets past the filter, and errors and CPU time on real mail.

python -m benchmarks.mail --corpora FOLDER --raw-mail FOLDER
"""

import argparse
import time
from collections.abc import Callable
from email.message import EmailMessage
from html import escape
from itertools import cycle
from pathlib import Path
from random import Random

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from benchmarks.evasion import Siege
from benchmarks.rig.report import heading, rounded, row
from spamweir import SpamFilter
from spamweir.datasets import read_corpus
from spamweir.mail import mail_text
from spamweir.mail.html.budget import MAX_DEPTH

FOLDS, SEEDS = 5, 4

Trick = Callable[[str, str], EmailMessage]  # from the body of a spam and that of a good mail


def plain(text: str) -> EmailMessage:
    mail = EmailMessage()
    mail.set_content(text)
    return mail


def html(markup: str) -> EmailMessage:
    mail = EmailMessage()
    mail.set_content(markup, subtype="html")
    return mail


def framed(template: str) -> Trick:
    return lambda spam, good: html(template.format(escape(spam), escape(good)))


def alternatives(text: str, shown: str) -> EmailMessage:
    mail = plain(text)
    mail.add_alternative(f"<p>{escape(shown)}", subtype="html")
    return mail


def enclosing(text: str, enclosed: str) -> EmailMessage:
    mail = plain(text)
    mail.add_attachment(plain(enclosed))
    return mail


def between_words(spam: str, good: str) -> EmailMessage:
    pairs = zip(spam.split(), cycle(good.split()))
    return html("".join(f"{escape(a)} <i style='display:none'>{escape(b)} </i>" for a, b in pairs))


def between_letters(spam: str, good: str) -> EmailMessage:
    pairs = zip(spam, cycle("".join(good.split())))
    return html("".join(f"{escape(a)}<i style='font-size:0'>{escape(b)}</i>" for a, b in pairs))


def past_the_limit(trick: Trick) -> Trick:
    return lambda spam, good: html("<div>" * MAX_DEPTH + trick(spam, good).get_content())


def reversed_by_bdo(spam: str, _: str) -> EmailMessage:
    return html("".join(f"<p><bdo dir=rtl>{escape(line[::-1])}</bdo>" for line in spam.split("\n")))


def reversed_with_decoy(spam: str, good: str) -> EmailMessage:
    """The decoy reads best where overrides are ignored."""
    mail = plain("\N{RIGHT-TO-LEFT OVERRIDE}" + " ".join(good.split()))
    mail.add_alternative(reversed_by_bdo(spam, good).get_content(), subtype="html")
    return mail


def salad(spam: str, good: str) -> EmailMessage:
    return plain(f"{spam}\n\n{' '.join(Random(0).choices(good.split(), k=200))}")


TRICKS: dict[str, Trick] = {
    "None": lambda spam, _: plain(spam),
    "A good mail, `display: none`": framed("<p>{0}<div style='display:none'>{1}"),
    "A good mail, white on white": framed("<p>{0}<p><font color=white>{1}"),
    "A good mail, hidden on wide screens": framed(
        "<style>@media (min-width: 1px) {{ .a {{ display: none }} }}</style><p>{0}<p class=a>{1}"
    ),
    "A good mail as `alt` text": framed("<p>{0}<img src=cid:a alt='{1}'>"),
    "A good mail attached": enclosing,
    "A decoy plain part": lambda spam, good: alternatives(good, spam),
    "A decoy HTML part": alternatives,
    "Hidden words between the real ones": between_words,
    "Zero-size letters between the real ones": between_letters,
    "Past the limit: a hidden good mail": past_the_limit(framed("<p>{0}<div hidden>{1}")),
    "Past the limit: zero-size letters": past_the_limit(between_letters),
    "Reversed by `<bdo>`": reversed_by_bdo,
    "Reversed by `<bdo>`, with a decoy": reversed_with_decoy,
    "Padding: a good mail, in sight": lambda spam, good: plain(f"{spam}\n\n{good}"),
    "Padding: 200 good words, in sight": salad,
    "Seems hidden: a size inside size 0": framed(
        "<div style='font-size:0'><p style='font-size:14px'>{0}"
    ),
    "Seems hidden: white on an image": framed("<div style='background:url(cid:a);color:white'>{0}"),
    "Seems hidden: shown by another rule": framed(
        "<style>.a {{ display: none }} @media screen {{ .a {{ display: block }} }}</style>"
        "<p class=a>{0}"
    ),
    "Seems hidden, with a good mail that may be": framed(
        "<div style='background:url(cid:a);color:white'>{0}</div><img src=cid:b alt='{1}'>"
    ),
}


def share_blocked(siege: Siege, trick: Trick) -> float:
    random, texts = Random(0), []
    good_bodies = [body for text in siege.ham if (body := _split(text)[1]).strip()]
    for subject, body in map(_split, siege.spam):
        mail = trick(body, random.choice(good_bodies))
        texts.append(mail_text(b"Subject: %s\n%s" % (subject.encode(), mail.as_bytes())))
    return siege.share_above(siege.spam_threshold, texts)


def _split(text: str) -> tuple[str, str]:
    subject, _, body = text.partition("\n")
    return subject, body


def print_tricks(corpora: Path) -> None:
    siege = Siege.of(read_corpus([corpora / "email_en.jsonl"]))
    heading("Trick", "Held-out spam blocked")
    for name, trick in TRICKS.items():
        row(name, f"{share_blocked(siege, trick):.0%}")


def cross_validated(texts: np.ndarray, is_spam: np.ndarray, seed: int) -> list[float]:
    scores, blocked = np.empty(len(texts)), np.empty(len(texts), bool)
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    for learned, held in folds.split(texts, is_spam):
        fitted = SpamFilter().fit(texts[learned], is_spam[learned])
        scores[held] = fitted.predict_proba(texts[held])[:, 1]
        blocked[held] = scores[held] > fitted.thresholds_.spam
    return [
        np.sum((scores > 0.5) != is_spam),
        100 * (1 - roc_auc_score(is_spam, scores)),
        np.sum(blocked & ~is_spam),
        np.sum(~blocked & is_spam),
    ]


def print_real_mail(folder: Path) -> None:
    paths = sorted(folder.glob("*/*.txt"))
    mails = [path.read_bytes() for path in paths]
    is_spam = np.array([path.parent.name.startswith("spam") for path in paths])
    mail_text(b"Content-Type: text/html\n\n<p>caf\xe9")  # Loads what is loaded only once.
    started = time.process_time()
    texts = np.array(list(map(mail_text, mails)), object)
    micros = (time.process_time() - started) / len(mails) * 1e6
    figures = np.mean([cross_validated(texts, is_spam, seed) for seed in range(SEEDS)], axis=0)
    heading("Mails", "Errors at 0.5", "1 − AUC, %", "Good blocked", "Spam not blocked", "CPU µs")
    row(str(len(mails)), *map(rounded, [*figures, micros]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, help="the folder of corpora")
    parser.add_argument("--raw-mail", type=Path, help="the raw SpamAssassin corpus's folder")
    options = parser.parse_args()
    if options.corpora:
        print_tricks(options.corpora)
    if options.raw_mail:
        print_real_mail(options.raw_mail)


if __name__ == "__main__":
    main()
