"""hassil's intents, rules and lists as one graph, whose lists are shared."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial

from hassil import expression as syntax
from hassil.intents import IntentData, Intents

from popword.building.streaming.grammar.alike import alike_intents, alike_values, first_few
from popword.building.streaming.grammar.expressions import Call, End, Expressions, TooLarge
from popword.building.streaming.grammar.graphs import MOST_ARCS, Node, reached
from popword.building.streaming.grammar.lexicon import Lexicon, TooManyWords, Word, tokens
from popword.building.streaming.grammar.lists import Lists
from popword.building.streaming.grammar.meanings import meanings_of
from popword.building.streaming.grammar.reading import Source, Unheard, parsed
from popword.building.streaming.grammar.slots import with_last_values
from popword.rom.grammar import FILLER_STATES
from popword.text.features import STATES
from popword.text.pronouncing import Pronunciation

# A ROM numbers the words' states, and places its texts, with 16 bits.
_MOST_STATES = _MOST_TEXT_BYTES = 0xFFFF
_DEEPEST_RULES = 40


@dataclass(frozen=True)
class Compiled:
    """A main node's meanings are (order, intent, fixed slots), and a list's (order, value).

    Values are JSON. Words that share their text are the ways to say one word.
    """

    nodes: list[Node]
    start: int
    intents: tuple[str, ...]
    words: Mapping[Word, Pronunciation]
    warnings: list[str]
    language: str


class _Compiler:
    def __init__(self, intents: Intents, lexicon: Lexicon) -> None:
        self._intents, self.expressions = intents, Expressions()
        self.lists = Lists(intents, self.expressions, lexicon, partial(self.expression, block=None))
        self._rules: dict[tuple[int, str], int] = {}
        self._parsed, self.text = cache(parsed), cache(self._text)

    def _text(self, text: str) -> int:
        """Where no spaces are written, each piece of a sentence stands for a word."""
        own = tokens(text)
        return self.expressions.text(
            f" {own} " if self._intents.settings.ignore_whitespace else own
        )

    def _call(self, reference: syntax.ListReference, block: IntentData) -> int:
        made, slot = self.expressions, None if reference.is_capture else reference.slot_name
        return made.any_of(
            made.sequence([*map(made.note, notes), made.call(Call(start, slot))])
            for notes, start in self.lists.parts(reference, block)
        )

    def _rule(self, name: str, block: IntentData | None, depth: int) -> int:
        own = block.expansion_rules.get(name) if block else None
        if not (rule := own or self._intents.expansion_rules.get(name)):
            raise Unheard(f"there is no rule <{name}>. Add the file that has it")
        if depth > _DEEPEST_RULES:
            raise Unheard(f"the rule <{name}> holds itself")
        if (id(block), name) not in self._rules:
            self._rules[id(block), name] = self.expression(rule.expression, block, depth + 1)
        return self._rules[id(block), name]

    def expression(self, part: syntax.Expression, block: IntentData | None, depth: int = 0) -> int:
        """`block` is None within a list's value."""
        made = self.expressions
        made.spend(1)
        if isinstance(part, syntax.TextChunk):
            return self.text(part.text)
        if isinstance(part, syntax.ListReference):
            if not block:
                raise Unheard(f"a list's value cannot hold the list {{{part.list_name}}}")
            return self._call(part, block)
        if isinstance(part, syntax.RuleReference):
            return self._rule(part.rule_name, block, depth)
        assert isinstance(part, syntax.Group)
        items = [self.expression(each, block, depth) for each in part.items]
        if isinstance(part, syntax.Permutation):
            return made.in_any_order(items)
        return (made.any_of if isinstance(part, syntax.Alternative) else made.sequence)(items)

    def sentence(self, text: str, block: IntentData, order: int) -> int:
        whole = self.expression(self._parsed(text), block)
        end = End(order, text, frozenset(block.required_keywords or ()))
        return self.expressions.ending(whole, end)

    def skipped(self) -> int | None:
        """The first node of the file's `skip_words`, such as "please", as a list."""
        return self.lists.of_texts("skip_words", map(self.text, self._intents.skip_words))


def _with_skip_words(nodes: list[Node], start: int, skipped: int | None) -> list[Node]:
    """They may stand between any two words or lists, at the cost of one loop a node."""
    if skipped is None:
        return nodes
    main = set(reached(nodes, start, lists=False))
    return [
        ((*arcs, (Call(skipped, None), at)) if at in main else arcs, meanings)
        for at, (arcs, meanings) in enumerate(nodes)
    ]


def _check_size(source: Source, nodes: list[Node], words: Mapping[Word, Pronunciation]) -> None:
    if sum(len(arcs) for arcs, _ in nodes) > MOST_ARCS:
        raise source.error(None, f"with its skip words, the grammar has over {MOST_ARCS:,} arcs")
    sounds = sum(len(each.sounds) for each in words.values())
    if STATES * sounds + len(words) + FILLER_STATES > _MOST_STATES:
        cause = f"its {len(words):,} words have {sounds:,} sounds, and a ROM holds about 20,000"
        raise source.error(None, f"{cause}. Use shorter lists and ranges")
    texts = {each.text for each in words}
    values = {own[1] for _, meanings in nodes for own in meanings if len(own) == 2}
    for arcs, meanings in nodes:
        texts |= {label.slot or "" for label, _ in arcs if isinstance(label, Call)}
        for name, value in (pair for own in meanings if len(own) == 3 for pair in own[2]):
            texts.add(name)
            values.add(value)
    texts |= {json.loads(each) if each.startswith('"') else each for each in values}
    if (size := sum(len(each.encode()) + 1 for each in texts)) > _MOST_TEXT_BYTES:
        cause = (
            f"its words and values are {size:,} bytes of text, and a ROM holds {_MOST_TEXT_BYTES:,}"
        )
        raise source.error(None, f"{cause}. Use shorter lists, or shorter texts under `out:`")


def _graph(source: Source, compiler: _Compiler) -> tuple[int | None, int | None]:
    """The first nodes of the sentences and of the skip words."""
    blocks = [(i.name, each) for i in source.intents.intents.values() for each in i.data]
    graph, paths, text = compiler.lists.graph, [], None
    try:
        for order, (_, block) in enumerate(blocks):
            for text in dict.fromkeys(block.sentence_texts):
                paths.append(compiler.sentence(text, block, order))
        start = graph.node(paths, partial(meanings_of, blocks=blocks))
        return None if start is None else with_last_values(graph, start), compiler.skipped()
    except Unheard as error:
        raise source.error(text, str(error)) from error
    except TooManyWords as error:
        cause = "the grammar has too many words: a ROM holds about 20,000 sounds of them"
        raise source.error(None, f"{cause}. Use shorter lists and ranges") from error
    except TooLarge as error:
        blamed = error.blamed or text
        raise source.error(
            blamed,
            f'the grammar is too large, most of all by "{blamed}". It may have {MOST_ARCS:,} '
            "arcs. Use shorter lists, fewer permutations and optional parts, or fewer intents",
        ) from error
    except (TypeError, RecursionError) as error:
        raise source.error(text, f"it does not follow Home Assistant's syntax: {error}") from error


def compile_grammar(source: Source, language: str, house: bool = False) -> Compiled:
    """`language` is espeak-ng's.

    Of a `house`, intents that cannot be said are left out, and only its own names are compared.
    """
    lexicon = Lexicon(source, language)
    compiler = _Compiler(source.intents, lexicon)
    (start, skipped), nodes = _graph(source, compiler), compiler.lists.graph.nodes
    if start is None or not nodes[start][0]:
        asks = any(b.requires_context for i in source.intents.intents.values() for b in i.data)
        advice = ["under `requires_context`, a value needs that `context`"] * asks
        causes = ["no sentence can be said", *lexicon.warnings([]), *advice]
        raise source.error(None, "; ".join(causes))
    alike = alike_intents(nodes, start, lexicon)
    nodes = _with_skip_words(nodes, start, skipped)
    used = [nodes[each] for each in reached(nodes, start)]
    labels = (label for arcs, _ in used for label, _ in arcs)
    words = {each: lexicon.sounds[each] for each in labels if isinstance(each, Word)}
    _check_size(source, used, words)
    heard = {meaning[1] for _, meanings in used for meaning in meanings if len(meaning) == 3}
    kept = (name for name, each in source.intents.intents.items() if each.data)
    intents = tuple(name for name in kept if name in heard or not house)
    phrases = compiler.lists.phrases
    compared = {name: phrases[name] for name in ("name", "area", "floor")} if house else phrases
    warnings = [
        *source.warnings,
        *lexicon.warnings(words, house),
        *(f"no sentence of {name} can be said" for name in intents if name not in heard),
        *first_few(list(compiler.lists.warnings), "warnings about lists"),
        *alike_values(compared, lexicon),
        *alike,
    ]
    return Compiled(nodes, start, intents, words, warnings, source.intents.language)
