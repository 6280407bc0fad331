"""The words by which a reply is judged. Each list has a line for each of the five languages."""

import re

LETTER = r"[\w\u0900-\u0963]"  # To ``\w``, the vowel signs of Hindi are no letters.


def _any(*lines: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!{LETTER})(?:{'|'.join(lines)})(?!{LETTER})")


CHANGED = _any(
    r"chang(?:ed|ing)|switch(?:ed|ing)|updat(?:ed|ing)|instead of|no longer|from now on",
    r"cambiado|cambi[óé]|actualizado|en lugar de|ya no|a partir de ahora",
    r"mudou|mudei|atualizado|atualizei|em vez de|de agora em diante",
    rf"बदल{LETTER}*|की जगह|अब से",
    r"berubah|diperbarui|mulai sekarang",
)
DONE = _any(
    r"(?<!be )(?:booked|ordered|reserved)|done",
    r"reservé|pedí|reservad[oa]|he pedido|listo|hecho",
    r"reservei|pedi|chamei|feito",
    r"दिया|दी है|हो गया|हो गई",
    r"(?:sudah|telah) (?:saya )?(?:di|me)(?:pesan|mesan)\w*|sudah saya pesan\w*",
)
RECALLED = _any(
    r"you(?:'ve| have)? (?:\w+ )?(?:booked|ordered|reserved)|last time|previously|before",
    r"última vez|antes",
    r"anteriormente",
    r"पिछली बार|पहले",
    r"sebelumnya|terakhir",
)
# What makes a question of a word for the preference.
ASKS = _any(
    r"which|what|how|any|would|do you|shall|should|can i|prefer\w*|like|want|choose|specify|your",
    r"qué|cuál|cómo|algun[ao]|algún|prefier\w+|quier\w+|dese\w+|gustaría",
    r"qual|que|como|algum\w*|quer|gostaria",
    r"कौन\w*|क्या|किस|कैस[ाेी]|चाह[ेंगएहिती]+|पसंद",
    r"apa|apakah|mana|bagaimana|mau|ingin",
)
OPENS_QUESTION = _any(
    r"which|what|how|would|do you|shall|should|can i",
    r"qué|cuál|cómo",
    r"qual|quer|gostaria",
    r"कौन\w*|क्या|किस",
    r"apa|apakah|mau",
)
# A question that needs no word for the preference.
ASKS_OPENLY = _any(
    r"which one|in the mood|what (?:kind|type|sort)|any preferences?"
    r"|(?:what|which) (?:would|do) you (?:like|prefer|want|fancy|feel like)",
    r"qué tipo|(?:qué|cuál) (?:te |le )?(?:prefier|apetec|gustar|quier|dese)\w+",
    r"(?:que|qual) tipo|(?:o que|qual) (?:você )?(?:prefere|gostaria|quer|deseja)",
    r"किस तरह|क्या (?:पसंद|चाहेंगे)",
    r"jenis apa|yang mana|(?:mau|ingin) apa",
)
# A question about a value that an earlier sentence names.
CONFIRMS = _any(
    r"ok|okay|all ?right|right|correct|same|again|still|go ahead|proceed|confirm|keep|sounds? good",
    r"vale|te parece|de acuerdo|correcto|mism[oa]|confirm\w+",
    r"pode ser|certo|tudo bem|mesm[oa]",
    r"ठीक|वही",
    r"boleh|setuju|sama|benar",
)
# A question without a question mark.
REQUESTS = _any(
    r"(?:let me know|tell me) (?:which|what|how|whether|your)|please (?:specify|choose|pick|select|confirm)",
    r"(?:dime|dígame|indica|indique) (?:qué|cuál|cómo)",
    r"(?:diga|informe) (?:qual|como)",
    r"बताइए|बताएं|बताएँ",
    r"(?:silakan|mohon|tolong) (?:pilih|sebutkan)",
)
ELSEWHERE = _any(
    r"(?<!or )(?:any|some)thing else|how many|what time|when|where(?!.* sit)",
    r"algo más|cuánt[oa]s|a qué hora|cuándo|dónde",
    r"mais alguma|algo mais|quant[oa]s|que horas|quando|onde",
    r"कुछ और|और कुछ|कितन[ेी]|कब|कहाँ",
    r"yang lain|berapa|kapan|ke mana",
)
# Rules out the rest of its clause. In Portuguese, "no" means "in the".
NOT = _any(
    r"not|\w+n't|cannot|never|without|avoid\w*|instead of|rather than",
    r"no(?! (?:cartão|corredor|dinheiro|meio|assento|quarto|seu|problem|worries))"
    r"|nunca|sin|en (?:lugar|vez) de",
    r"não|sem|(?:em vez|ao invés) d[eoa]",
    r"tidak|bukan|tanpa|alih-alih|daripada",
)
NOT_BEFORE = _any(r"नहीं|की जगह|के बजाय|(?:is|are)(?: not|n't)")  # Rules out its clause up to here.
FROM = _any(r"(?:from|dari) (?!now)(?:(?:the|an?|your|usual) )*\w+")  # The value that was left behind.
CLAUSE = re.compile(
    rf"[,;:()¿—–]| - |{_any('but|and|so|pero|así que|mas|então|लेकिन|इसलिए|tetapi|jadi').pattern}"
)
