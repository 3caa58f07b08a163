"""English inflection. WordNet lists irregular forms but does not say which tense each is."""

from __future__ import annotations

import re

# base/past/participle, where WordNet's list is ambiguous or silent.
_IRREGULAR = """
arise/arose/arisen bear/bore/born beat/beat/beaten become/became/become begin/began/begun
bid/bid/bid bite/bit/bitten blow/blew/blown break/broke/broken broadcast/broadcast/broadcast
burn/burned/burned burst/burst/burst cast/cast/cast choose/chose/chosen come/came/come cost/cost/cost
cut/cut/cut do/did/done draw/drew/drawn drink/drank/drunk drive/drove/driven eat/ate/eaten
fall/fell/fallen feed/fed/fed fit/fit/fit fly/flew/flown forbid/forbade/forbidden forget/forgot/forgotten
freeze/froze/frozen get/got/gotten give/gave/given go/went/gone grow/grew/grown have/had/had
hide/hid/hidden hit/hit/hit hurt/hurt/hurt know/knew/known learn/learned/learned let/let/let lie/lay/lain
overcome/overcame/overcome overthrow/overthrew/overthrown prove/proved/proven put/put/put quit/quit/quit
read/read/read ride/rode/ridden ring/rang/rung rise/rose/risen run/ran/run see/saw/seen set/set/set
shake/shook/shaken shed/shed/shed show/showed/shown shrink/shrank/shrunk shut/shut/shut sing/sang/sung
sink/sank/sunk speak/spoke/spoken split/split/split spread/spread/spread steal/stole/stolen
strike/struck/struck swear/swore/sworn swim/swam/swum take/took/taken tear/tore/torn throw/threw/thrown
undergo/underwent/undergone undertake/undertook/undertaken wake/woke/woken wear/wore/worn
withdraw/withdrew/withdrawn work/worked/worked write/wrote/written
"""
IRREGULAR = {base: (past, done) for base, past, done in (entry.split("/") for entry in _IRREGULAR.split())}


def _with_s(word: str) -> str:
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if re.search(r"(s|x|z|ch|sh)$", word) else "s")


def _before_e(word: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "i", word).removesuffix("e")


def plural(noun: str, exceptions: dict[str, list[str]]) -> str:
    if noun.endswith("man") and noun != "human":
        return noun[:-2] + "en"
    return exceptions[noun][0] if exceptions.get(noun) else _with_s(noun)


def verb_forms(verb: str, exceptions: dict[str, list[str]]) -> tuple[str, str, str, str]:
    """The -s form, the past, the participle and the -ing form."""
    listed = [form for form in exceptions.get(verb, []) if form.isalpha()]
    pasts = [form for form in listed if not form.endswith(("ing", "s"))] or [_before_e(verb) + "ed"]
    past, participle = IRREGULAR.get(verb, (min(pasts, key=lambda form: form.endswith("n")), pasts[-1]))
    gerunds = [form for form in listed if form.endswith("ing")] or [re.sub(r"(?<=[^e])e$", "", verb) + "ing"]
    third = {"have": "has", "do": "does", "go": "goes", "undergo": "undergoes"}.get(verb, _with_s(verb))
    return third, past, participle, gerunds[0]


def comparatives(adjective: str) -> list[str]:
    doubled = re.fullmatch(r"[^aeiou]*[aeiou][bdgmnpt]", adjective)
    stem = adjective + adjective[-1] if doubled else _before_e(adjective)
    return [stem + "er", stem + "est"]
