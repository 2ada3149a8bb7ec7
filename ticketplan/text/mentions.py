"""Cuts a text into phrases, and says which options each of them speaks of."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from ticketplan.text import choice_words as words
from ticketplan.text.labels import SENTENCE_ENDS, Labels, Token, stem, tokens_of

_JOINTS = (("and", words.AND | {"、"}), ("or", words.OR), ("but", words.BUT), ("stop", SENTENCE_ENDS), ("comma", {","}))
_ALWAYS_GENERIC = frozenset(map(stem, words.WHOLES))
_BECOMES = words.INTO_AFTER_CHANGE - {"for", "with", "in"}
_FOR = frozenset({"for", "fur", "para", "pour"})
_CEASING = words.STOPPED | {"ne"}
_EDGE = Token("", "mark", 0, 0)


@dataclass(slots=True)
class Phrase:
    joint: str  # what joins it to the phrase before: and, or, but, comma, stop, or "" inside a clause
    tokens: list[Token] = field(default_factory=list)
    denied: bool = False
    excepted: bool = False  # denied as in "all but"
    target: bool = False  # it says what a thing is to become: "for a black one"
    exact: list[int] = field(default_factory=list)  # chosen by id or by number
    adds: bool = False  # an "and" or an "also" leads to it
    corrects: bool = False  # it takes the place of what was said before: "sorry, I meant the lamp"
    start: int = 0  # in the text, with its joint

    @property
    def words(self) -> set[str]:
        return {token.word for token in self.tokens}

    @property
    def hits(self) -> list[Token]:
        return [token for token in self.tokens if token.hits]


class Mentions:
    """One text, read against one list."""

    def __init__(self, text: str, labels: Labels, *, asked: bool, generic: str = "") -> None:
        self.labels, self.asked = labels, asked
        self.generic = _ALWAYS_GENERIC | {stem(token.word) for token in tokens_of(generic)}
        purpose = {token.word for token in tokens_of(generic)}
        self.gets_rid, self._changes = bool(purpose & words.RIDDANCE), bool(purpose & words.CHANGE)
        self.tokens = labels.read(text, asked=asked)
        self.phrases = [phrase for phrase in self._cut() if phrase.tokens]
        self.doubtful: list[int] = []  # a number that is one option's place and another's label
        self.beyond = False  # a number that the list does not reach
        correcting = False
        for phrase in self.phrases:
            phrase.exact = [owner for token in phrase.tokens for owner in token.owners]
            if asked and not phrase.exact:
                phrase.exact = self._places(phrase)
            if not phrase.denied and self._denied_afterwards(phrase):
                phrase.denied = True
            opening = takewhile(lambda token: not (token.hits or token.owners), phrase.tokens)
            correcting = correcting or any(token.word in words.SECOND_THOUGHTS for token in opening)
            if phrase.exact or phrase.hits:
                phrase.corrects, correcting = correcting and not phrase.words & {"too", "well"}, False
        for before, phrase, after in zip(self.phrases, self.phrases[1:], [*self.phrases[2:], None], strict=False):
            if phrase.target and phrase.joint:  # ", full size" goes on with the target, and ", swap the lamp" does not
                subject = phrase.words & words.DEFINITE or (after and after.target and not after.joint)
                subject = subject or any(  # "and Ben to Basic"
                    self.naming(one) and then.word in _BECOMES for one, then in pairwise(phrase.tokens)
                )
                anew = phrase.words & words.CHANGE or (self.names(phrase) and subject)
                phrase.target = before.target and not anew

    def _cut(self) -> Iterator[Phrase]:
        phrase = Phrase("stop")
        changing = everything = bracketed = False
        for at, token in enumerate(self.tokens):
            word = token.word
            after = self.tokens[at + 1] if at + 1 < len(self.tokens) else _EDGE
            joint = "" if token.hits else next((name for name, members in _JOINTS if word in members), "")
            joint = "" if word == "plus" and "ne" in phrase.words else joint
            bracketed = (bracketed or (word == "(" and bool(phrase.tokens))) and word != ")" and joint != "stop"
            new = None
            if bracketed and joint != "or" and word not in words.NOT:  # "the kettle (steel and black)"
                phrase.tokens.append(token)
                continue
            if (word in words.EXCEPT and self._leads_to_option(at)) or (
                joint == "but" and everything and self._leads_to_option(at)
            ):
                new = Phrase("", denied=True, excepted=True)
            elif joint:
                goes_on = joint in ("and", "or") or (joint == "comma" and phrase.excepted and everything)
                denied = phrase.denied and goes_on and bool(phrase.tokens) and self._leads_to_option(at)
                denied = denied and (phrase.excepted or joint == "or")
                weaker = not phrase.tokens and (joint == "comma" or phrase.joint == "stop")
                target = phrase.target and joint != "stop" and after.word not in words.DEFINITE
                new = Phrase(phrase.joint if weaker else joint, [], denied, denied and phrase.excepted, target)
                new.adds = joint == "and" or (phrase.adds and not phrase.tokens)
                everything = everything and joint != "stop"
            elif given_up := self._gives_up(at):
                if given_up == "next":
                    new = Phrase("" if phrase.tokens else phrase.joint, [token], denied=True, excepted=True)
                else:
                    phrase.denied = True
            elif word in words.NOT and not token.absent and not token.hits and self._denies(at):
                new = Phrase("" if phrase.tokens else phrase.joint, [token], denied=True, excepted=everything)
            elif (phrase.joint or not phrase.target) and self._leads_to_target(token, after, changing):
                new = Phrase("", [token], target=True)
            elif phrase.denied and word in words.BOTH | words.EVERYTHING and not word.isascii():
                new = Phrase("", [token])  # 除了台灯都退
            else:
                phrase.tokens.append(token)
            changing = changing or word in words.CHANGE
            everything = everything or word in words.ALL or word in words.EVERYTHING
            if new is not None:
                yield phrase
                new.start = token.start if phrase.tokens else phrase.start
                phrase = new
        yield phrase

    @staticmethod
    def _leads_to_target(token: Token, after: Token, changing: bool) -> bool:
        if token.word in words.INTO or (token.word == "for" and after.word in words.INDEFINITE):
            return True
        if not changing or token.word not in words.INTO_AFTER_CHANGE or token.hits:
            return False
        if token.word in ("a", "in", "en", "with"):  # these mostly say where a thing is
            return token.word != "a" and after.word in words.INDEFINITE
        return bool(after.hits) or after.word in words.DEFINITE | words.INDEFINITE | words.ONE or after.word == "size"

    def _leads_to_option(self, at: int, verbs: bool = False) -> bool:
        """Whether the next thing after this token is an option."""
        for token in self.tokens[at + 1 : at + 8]:
            if token.kind in ("id", "ordinal", "number") or token.word in words.ORDINALS:
                return True
            small = (
                token.word in words.DEFINITE | words.INDEFINITE | words.PREPOSITIONS | words.ONE | words.NUMBER_SIGNS
            )
            general = stem(token.word) in (self.generic if verbs else _ALWAYS_GENERIC)
            if token.hits and not small:
                return True
            if not (small or general or (verbs and token.word in words.MEANING)):
                return False
        return False

    def _denies(self, at: int) -> bool:
        """ "Not the lamp" denies it. "I do not need the lamp" and "I did not get the lamp" are about it."""
        word = self.tokens[at].word
        before = self.tokens[at - 1].word if at else ""
        ahead = [token.word for token in self.tokens[at + 1 : at + 9]] or [""]
        if word == "no" and (ahead[0] in ("the", "my", "i") or (ahead[0].isdigit() and len(ahead[0]) < 3)):
            return False
        if before in ("did", "have", "has", "had", "ca", "can", "could", "why") and ahead[0] not in ("mean", "say"):
            return False
        if ahead[0] in ("want", "like", "wish") and ahead[1:2] != ["to"] and not self.asked:
            return False
        if word != "不是" and not words.ANY_MORE.isdisjoint(ahead) and ahead[1:2] != ["to"]:
            return False
        return self._leads_to_option(at, verbs=True)

    def _gives_up(self, at: int) -> str:
        """Whether "no longer" or "stopped" begins here, and is said of the "next" thing or of the "last"."""
        token = self.tokens[at]
        if self.gets_rid or self._changes or token.hits or not (token.word in words.NOT or token.word in _CEASING):
            return ""
        behind, ahead = (
            list(takewhile(lambda one: one.kind != "mark" and one.word not in words.BUT, side))
            for side in (self.tokens[max(0, at - 5) : at][::-1], self.tokens[at + 1 : at + 9])
        )
        said, following = [one.word for one in behind], [one.word for one in ahead]
        if token.word in words.STOPPED:
            is_used = not words.USING.isdisjoint(following[:2]) or token.word in ("abgesetzt", "停")
            if not (is_used or self._leads_to_option(at)) or not words.NOT.isdisjoint(said[:2]):
                return ""
        else:
            is_over = "plus" in following[:3] if token.word == "ne" else said[:1] == ["ya"] or "再" in following[:1]
            is_over = is_over or any(
                word in words.ANY_MORE and (word != "more" or before == "any") and word != "mas"
                for before, word in pairwise(["", *following])
            )
            is_used = token.word == "不要" or not words.USING.isdisjoint(following[:3] + said)
            if not (is_over and is_used) or not {"ca", "can", "kann", "puedo", "peux"}.isdisjoint(said + following):
                return ""
        return "next" if any(one.hits or one.owners for one in ahead) else "last"

    def _denied_afterwards(self, phrase: Phrase) -> bool:
        """As in "die Lampe nicht" and "AB-1 is the wrong one"."""
        last = max((at for at, t in enumerate(phrase.tokens) if t.hits or t.owners), default=None)
        if last is None:
            return False
        rest = [token.word for token in phrase.tokens[last + 1 :] if not token.absent]
        if len(rest) == 1 and rest[0] in words.NOT:
            return True
        plain = all(w in words.COMMON and w not in ("size", "colour", "color", "address", "item") for w in rest)
        plain = plain and words.PREPOSITIONS.isdisjoint(
            token.word for token in phrase.tokens[:last]
        )  # "the address on"
        return bool(phrase.tokens[last].owners) and plain and len(rest) < 6 and not words.WRONG.isdisjoint(rest)

    def _places(self, phrase: Phrase) -> list[int]:
        """The options that a phrase gives by number or by ordinal."""
        tokens, everyone = phrase.tokens, range(len(self.labels.options))
        found: list[int] = []
        padded = [_EDGE, *tokens, _EDGE, _EDGE]
        for before, token, after, then in zip(padded, tokens, padded[2:], padded[3:], strict=False):
            among: Sequence[int] = everyone
            if token.kind == "ordinal" or token.word in words.ORDINALS:
                n = words.ORDINALS.get(token.word) or int(token.word)
                count = count_of(after)
                if (
                    token.hits
                    or before.word in words.INDEFINITE | {"at"}
                    or after.word in ("of", "i", "time", "week", "month", "year")
                ):
                    continue
                if count > 1 and n in (1, words.LAST) and not then.is_content:
                    return list(everyone[:count] if n == 1 else everyone[-count:])
                if after.hits and len(fitting := self.best([after])) >= abs(n):
                    among = fitting
                elif after.is_content and not after.hits and stem(after.word) not in self.generic:
                    continue
            elif n := count_of(token):
                announced = before.word in words.NUMBER_SIGNS or stem(before.word) in _ALWAYS_GENERIC
                measures = after.is_content or after.word in ("of", "days", "items", "orders", "%") or bool(after.hits)
                spelled = token.kind == "word" and any(
                    t is not token and t.word not in ("please", "bitte") for t in tokens
                )
                if not announced and (measures or spelled or before.hits or before.is_content or before.word == "size"):
                    continue
                if before.word in _FOR and any(one.hits for one in tokens if one.kind != "number"):
                    continue  # "spinning for 2"
                if token.word.startswith("两") or before.word in words.ALL or (n > len(everyone) and token.hits):
                    continue
                if not announced and token.kind == "number":
                    self.doubtful += [
                        o
                        for o, hits in token.hits.items()
                        if o != n - 1 and any(self.labels.fields[o][h.field].stems == (token.word,) for h in hits)
                    ]
                    if found and (before.word in ("to", "bis", "a", "到") or token.dashed):
                        found += everyone[found[-1] + 1 : n - 1]
            else:
                continue
            if 0 < abs(n) <= len(among):
                found.append(among[n - 1 if n > 0 else n])
            else:
                self.beyond = True
        return found

    def best(self, tokens: Iterable[Token], among: Iterable[int] | None = None) -> list[int]:
        """The options that fit most of these words."""
        fitting = [token for token in tokens if token.hits]
        candidates = {option for token in fitting for option in token.hits}
        scores = {o: self._score(fitting, o) for o in (candidates if among is None else candidates.intersection(among))}
        top = max(scores.values(), default=None)
        return sorted(option for option, score in scores.items() if score == top)

    def _score(self, tokens: list[Token], option: int) -> tuple[float, float, int]:
        """The words that fit; then those that stand together in both; then whole fields."""
        fields = self.labels.fields[option]
        found = [token.hits.get(option, ()) for token in tokens]
        weights: dict[str, float] = {}
        covered: dict[int, set[int]] = {}
        together = 0.0
        for at, (token, hits) in enumerate(zip(tokens, found, strict=True)):
            telling = 2 if token.kind == "number" and len(token.word) > 3 else 1
            for hit in hits:
                weight = telling * hit.weight * hit.span * (1.1 if fields[hit.field].names else 1)
                weights[token.word] = max(weights.get(token.word, 0), weight)
                covered.setdefault(hit.field, set()).update(range(hit.place, hit.place + hit.span))
            groups = {fields[hit.field].group for hit in hits}
            for earlier in range(max(0, at - 2), at) if hits else ():
                if tokens[earlier].clause == token.clause and any(
                    fields[h.field].group in groups for h in found[earlier]
                ):
                    together += 1 / (at - earlier)
        whole = {at for at, places in covered.items() if len(places) == len(fields[at].stems) and not fields[at].is_key}
        return round(sum(weights.values()), 3), together, sum(any(h.field in whole for h in hits) for hits in found)

    def naming(self, token: Token) -> bool:
        """Whether a word is of a thing's name, and not only of its description."""
        if token.kind == "time" or token.word in words.EARLIEST:
            return bool(token.hits)
        if token.kind != "word" or token.word in words.STRUCTURE or token.word in words.QUALITIES or token.absent:
            return False
        if token.word in words.SIZES or (
            not self.asked and (stem(token.word) in self.generic or token.word in words.COMMON)
        ):
            return False
        fields = [self.labels.fields[option][hit.field] for option, hits in token.hits.items() for hit in hits]
        shared = len(token.hits) == len(self.labels.options) > 1  # as is "color" in "color: red"
        return any(one.names and not (one.is_key and shared) for one in fields)

    def names(self, phrase: Phrase) -> bool:
        return bool(phrase.exact) or any(self.naming(token) for token in phrase.tokens)

    def noun_phrases(self, phrase: Phrase) -> Iterator[tuple[str, list[Token]]]:
        """Each definite article of a phrase, with the words that it governs."""
        for at, token in enumerate(phrase.tokens):
            if token.word in words.DEFINITE or token.word in ("退", "换", "退掉"):
                run: list[Token] = []
                for following in phrase.tokens[at + 1 : at + 7]:
                    if following.word in words.ONE and not any(token.hits for token in run):
                        run = []  # "the newer one" is some option
                    describes = following.word in ("new", "old", "broken", "damaged", "faulty", "defective", "other")
                    if not (following.is_content or following.hits or describes or following.kind == "number"):
                        break
                    run.append(following)
                if run:
                    yield token.word, run

    def strange(self, phrase: Phrase) -> bool:
        """Whether it speaks of a definite thing that no label has."""
        for _, run in self.noun_phrases(phrase):
            if run[0].word in words.RELATIVES and phrase.tokens[1] is run[0] and len(phrase.tokens) > 3:
                continue  # "my mother is ill"
            nouns = [
                t for t in run if t.is_content and t.word not in words.VOCABULARY and stem(t.word) not in self.generic
            ]
            if nouns and not any(token.hits and token.word not in words.QUALITIES for token in run):
                return True
        return False


def count_of(token: Token) -> int:
    if token.kind == "number":
        return int(token.word) if token.word.isdecimal() and len(token.word) < 4 else 0
    return words.CARDINALS.get(token.word, 0)
