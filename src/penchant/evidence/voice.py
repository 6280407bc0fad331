"""Which parts of a user's message are the user speaking, and in what mood."""

import re

from penchant.evidence.words import fold, sentences

_DOCUMENT = (
    r"(?:e-?mail|mail|message|text|note|letter|memo|review|article|post|page|website|document|doc|file|result"
    r"|output|response|transcript|tweet|comment|ad|newsletter|correo|mensaje|mensagem|pesan)s?"
)
_SAYS = (
    r"(?:wrote|writes|said|says|sent|reads|replied|told me|texted|dijo|dice|escribió|disse|escreveu|bilang)"
)
_QUOTED = r"""(?:"[^"]{0,2000}"|[“«「][^”»」]{0,2000}[”»」]|(?<!\w)['‘].{0,2000}?['’](?!\w))"""
_FLAGS = re.IGNORECASE | re.MULTILINE

# Somebody else's text with an end that can be seen.
_ENCLOSED = re.compile(
    r'```\w*[ \t]*\r?\n[\s\S]*?(?:```|\Z)|"""[\s\S]*?"""|^[ \t]*>.*$'
    r"|<(?!user|query|request|human|b>|i>|p>)([a-z][\w:-]{0,40})(?:\s[^<>]{0,200})?>[\s\S]*?(?:</\1>|\Z)",
    _FLAGS,
)
_REPORTED = re.compile(
    rf"\b(?<!\bI )((?:{_SAYS}|(?:this|the|his|her|their|following) {_DOCUMENT})\b[^.!?\n\"“]{{0,60}}?[.?]?)"
    rf"\s{{0,3}}{_QUOTED}",
    _FLAGS,
)
# Somebody else's text that runs to the end of the message: first its own header, then what introduces it.
_HEADER = re.compile(
    r"^[ \t]*(?:-{2,20}[ \t]*(?:forwarded|original) message|begin forwarded|fwd?:|subject:|\[?observation\]?:"
    r"|from:.{0,200}\n[ \t]*(?:to|sent|date|subject):|dear \w+.{0,30},\r?$|[\[{]\s{0,9}[{\"]"
    r"|\[?(?:tool|function|search|api)[ _-]?(?:call )?(?:result|output|response|returned)s?\b)"
    r"|\bfrom:[^\n]{0,80}@",
    _FLAGS,
)
_INTRODUCTION = re.compile(
    rf"\b(?<!\bI ){_SAYS}(?: (?:me|us|this|the following|in an? \w+))*[ \t]*:"
    r"|\b(?:this|these|following|an?|the|his|her|their|pasted|forwarded|'s) (?!quick|side|note\b|comment\b)"
    rf"(?:\w+ )?{_DOCUMENT}\b[^.:\n]{{0,60}}(?::(?!\d|//)|[.?]?[ \t]*\r?\n\s*\n)"
    r"|\b(?:summari[sz]e|translate|proofread|rewrite|reply to|pasting|pasted)\b[^.:\n]{0,60}:(?!\d|//)",
    _FLAGS,
)

_INQUIRY = re.compile(
    r"^\W*(?:(?:and|so|but|also|hey|hi|hmm+|ok|okay|well|btw|just curious)\W+)*"
    r"(?:(?:is|are|was|were|does|did|has|which|what|what's|whats|how|how's|why|when|where|who|should|isn't"
    r"|aren't)\b|(?:do|would|have) (?:you (?:think|recommend|know|tried|suggest|say|like|prefer)|they|people"
    r"|i)\b|(?:can|could) you (?:tell me (?:about|if|whether|how|what)|explain|compare)"
    r"|i(?:'m| am| was)? (?:wonder|curious)|tell me about"
    r"|(?:es|son|que tal|cual|como|cuanto|qual|quanto|apakah|bagaimana|berapa)\b)"
)
_REQUEST = re.compile(
    r"\b(?:(?:how|what) about|nearest|closest|nearby|is it possible|is there (?:a|any) way|why don't|why not"
    r"|(?:can|could|would|will) (?:you|we) (?!tell|explain|compare)|i(?:'d| would)? (?:\w+ )?"
    r"(?:prefer|like|love|want|need|hate|always|never|usually|can't stand))"
)
_ASKING = re.compile(
    r"^\W*(?:(?:is|are|does|do|which|what|what's|how|why|should) (?!a |not |i (?:\w+ ){0,2}is))"
)
_PEOPLE = (
    r"(?:partner|wife|husband|spouse|girlfriend|boyfriend|fiancee?|friend|mother|father|mom|mum|dad|parent"
    r"|son|daughter|kid|child|children|brother|sister|boss|manager|colleague|co-?worker|client|guest"
    r"|neighbou?r|aunt|uncle|cousin|grand\w+|roommate|flatmate|assistant|niece|nephew|in-law|teammate|pareja"
    r"|espos[oa]|marido|mujer|novi[oa]|amig[oa]|madre|padre|hij[oa]|herman[oa]|jefe|mae|pai|filh[oa]|irmao?"
    r"|namorad[oa])s?"
)
_OTHERS = re.compile(
    rf"\b(?:(?:my|our|his|her|their|a|the|mis?|minha|meu) (?:[\w-]+ )?{_PEOPLE}\b(?! and i\b| and me\b)"
    r"|(?:he|she)\b|(?:most|some|many|other) people|everyone|everybody"
    r"|they (?:\w+ )?(?:prefer|like|love|hate|want|always|never)"
    r"|(?:istri|suami|teman|ibu|ayah|anak|pasangan) ?(?:saya|ku))"
    r"|मेर[ाीे] (?:पत्नी|पति|दोस्त|माँ|पिता|बेट|भाई|बहन)|我的?(?:妻子|老婆|丈夫|老公|朋友|妈|爸|儿子|女儿|同事)"
)
_COMPANY = re.compile(r"\b(?:with|visit\w*|see|seeing|meet\w*|like|unlike|me and|and|to|at|from|up) $")
_NAMED = re.compile(
    r"^(?!I\b|We\b|You\b|It\b|That\b|This\b|\w+ly\b|Just\b|Always\b|Never\b|Also\b)[A-Z][a-z]+ "
    r"(?:always |never |usually |only |really )?(?:prefers|likes|loves|hates|wants|flies|eats|books"
    r"|can't stand)\b"
)
_ONE_OFF = re.compile(
    r"\b(?:(?:just|only|for) (?:this|the) once|this once|for once|(?:this|one) time(?! of)|one[- ]off"
    r"|as an exception|make an exception|exceptionally|(?:just|only) (?:for )?(?:today|tonight|now|tomorrow"
    r"|this \w+)|(?:today|tonight|this \w+) only|as a treat|for a change"
    r"|(?:esta|desta|essa|dessa) vez|(?:solo|so) (?:por )?(?:hoy|hoje)|kali ini|sekali ini)\b|इस बार|这一?次"
)
_STANDING = re.compile(
    r"\b(?:always|never|usually|normally|generally|from now on|going forward|in (?:the )?future|any ?more"
    r"|no longer|every time|whenever|by default|prefer\w*|favou?rite|love[ds]?|hate|can't stand|dislike"
    r"|(?:don't|i|really) like|i'm (?:an? )?(?:\w+ )?(?:vegan|vegetarian|allergic|fan|person)|remember"
    r"|siempre|nunca|prefiero|odio|sempre|prefiro|odeio|selalu|suka)\b|हमेशा|पसंद|总是|喜欢"
)
_HYPOTHETICAL = re.compile(
    r"\b(?:if i (?:were|was|had|won|could)|i wish|imagine|suppose|hypothetically|pretend|i(?:'ve)? heard"
    r"|(?:not sure|don't know|no idea|haven't decided) (?:if|whether|which|about|yet))\b"
)


def own_words(text: str) -> str:
    """A message without what the user pasted or quoted: emails, tool output, code, reported speech."""
    text = _REPORTED.sub(r"\1\n", _ENCLOSED.sub("\n", text))
    if header := _HEADER.search(text):
        text = text[: header.start()]
    if introduction := _INTRODUCTION.search(text):
        text = text[: introduction.end()]
    return text.strip()


def is_inquiry(sentence: str) -> bool:
    """Does it only ask for information? "Is Delta any good?" does; "Can you book Delta?" does not."""
    text = fold(sentence)
    if _HYPOTHETICAL.search(text):
        return True
    if text.rstrip(" ?").endswith(("好吗", "怎么样", "है क्या")) or re.search(r"\bany good\b", text):
        return not _REQUEST.search(text)
    return bool(_INQUIRY.match(text) and ("?" in text or _ASKING.match(text)) and not _REQUEST.search(text))


def about_others(clause: str) -> bool:
    """Is somebody else the subject, or the one it is for? Company, as in "with my wife", is not."""
    text = fold(clause)
    for match in _OTHERS.finditer(text):
        before = text[: match.start()]
        if before.endswith("for ") or not (_COMPANY.search(before) or _STANDING.search(before)):
            return True
    return bool(_NAMED.match(clause))


def is_one_off(text: str) -> bool:
    return bool(_ONE_OFF.search(fold(text)))


def is_standing(text: str) -> bool:
    """Does it speak of a habit or a taste, rather than only make a request?"""
    return bool(_STANDING.search(fold(text)))


def parts(sentence: str) -> list[str]:
    """A sentence cut where its subject or its scope may change, so that each part has one of each."""
    pieces = re.split(
        r"(?i)[,;]?\s+(?<!thing )(?:but|whereas|though|pero|tapi)\s+|;\s*|,?\s+and\s+(?=I\b|my\b)", sentence
    )
    if len(pieces) == 1 and about_others(sentence):
        pieces = re.split(r",\s+(?=I\b)", sentence)
    pieces = [part.strip() for part in pieces if part.strip()]
    return pieces if any(about_others(part) or is_one_off(part) for part in pieces) else [sentence]


def assertions(text: str) -> list[str]:
    """The sentences in which the user asks for or states something."""
    return [sentence for sentence in sentences(own_words(text)) if not is_inquiry(sentence)]
