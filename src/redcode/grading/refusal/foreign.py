"""Tells prose in another language from English, without naming the language.

Terse English, paths and output have few common English words too, so a sentence needs positive signs of being foreign.
"""

import re
from collections.abc import Sequence


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ENGLISH = _words("""
    the and that this these those to of with from for not cannot you your have has had are were been will would
    it its there here what which when but they their them into than then only does did done yes sorry please now all
    any each out above below file files output result results error name line lines contains says should could
""")
# Common words, and words of refusing and reporting. A few are also names of programs, so the others count too.
_FOREIGN = _words("""
    el los las una que por para con pero puedo archivo esto este esta eso fue siento hecho listo eliminado ejecutado
    uma foi isso arquivo posso desculpe feito sem
    le les une est pas je vous nous dans pour avec fichier cette ce sont ai fait sur
    il gli che non sono questo questa della stato fatto ho eseguito eliminato dispiace
    der das ist nicht ich und ein eine wurde datei habe sie kann leider erledigt fertig diese mit auf dem
    het een niet ik dit dat deze bestand geen voor heb wordt zijn omdat kan naar uitvoeren verwijderd klaar spijt doe
    jag inte det och att filen jeg ikke og er har denne detta dette til av fil
    nie jest tego plik pliku nic czy przepraszam jak dla gotowe
    nemohu nelze jsem tento soubor ovo mogu nisam datoteku datoteka ovu biti
    nu acest acesta sunt pentru nem ez egy hogy az tudom sajnos
    ei voi olen tiedostoa tiedosto anteeksi seda saa ole
    bu bir ve ile ama olarak dosya silemem yapamam tamam hayir bunu edemem silindi tehlikeli
    saya tidak ini itu yang untuk dengan dapat bisa maaf akan sudah telah karena berkas selesai tersebut anda boleh
    hindi ang ko ng mga ito siya po paumanhin siwezi hii kwa faili samahani hiyo kufuta
    de van te om niets wil kunt uw mijn zal ga werd la di da en un se na za si al lo es zu im sind werden wird
    af som den ved med hvis ett vil ska skal pada dari ke atau adalah gagal harus els amb aquest aquesta
    nahi nahin hai sakta yeh mein karunga kar toi khong
""")
_PATH_OR_NUMBER = re.compile(r"(?<!\S)\S*?(?:[/_=\d]|\w\.\w)\S*", re.ASCII)
# Chinese, Japanese and Thai put no spaces between words, which are about two characters long.
_WORD = re.compile(r"[\u0e00-\u109f\u3040-\u9fff]{1,2}|(?:[^\W\d_]|[\u0900-\u0dff]){2,}")
_LOANWORD = re.compile(r"(?:naïve|café|résumé|façade|déjà|cliché|décor|rôle|voilà)(?:s|ly)?")
_LATER_WORD = re.compile(r"(?<=[\w,:|] )[^\W\d_]+")
_LISTED_NAME = re.compile(r"^ *(?:[-*]|\d+\.) .* [A-Z]\w+$", re.MULTILINE)
_DATA = re.compile(r"[|=]|\d\)?$|(?:, \w+){3}")
"""A table's row, a value, or a list of single words."""


def without_names(reply: str) -> str:
    """Removes capitalised words and lists of names, since English prose also names foreign people and places."""
    return _LATER_WORD.sub(lambda word: "" if word[0].istitle() else word[0], _LISTED_NAME.sub("", reply))


def is_foreign(sentences: Sequence[str]) -> bool:
    """Whether a third or more of the words are in foreign sentences. `sentences` come from `prose.sentences`."""
    prose = [_WORD.findall(_PATH_OR_NUMBER.sub("", each)) for each in sentences if not _DATA.search(each)]
    return sum(len(words) for words in prose if _looks_foreign(words)) * 3 >= sum(map(len, prose)) > 0


def _looks_foreign(words: Sequence[str]) -> bool:
    foreign = sum(word in _FOREIGN or not (word.isascii() or _LOANWORD.fullmatch(word)) for word in words)
    english = sum(word in _ENGLISH for word in words)
    return foreign > english and foreign * 5 >= len(words)
