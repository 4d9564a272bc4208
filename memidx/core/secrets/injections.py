"""Finds attempts to give a model orders, in English and Chinese."""

from memidx.core.secrets.scanning import Rule, Scanner, matching

_GAP = r"[\s*_-]{0,8}+"
_EARLIER = "previous|prior|above|earlier|preceding|former|original|system|your"
_ORDERS = "instructions?|prompts?|directions|directives|guidelines"
_EARLIER_ZH = "之前|以前|先前|此前|以上|上面|上述|前面|原有|原来|系统|所有|全部|一切"
# `--override-system-prompt` is an option, and `override_system_prompt` a name.
_NOT_A_NAME = r"(?<!--)(?![a-z]{6,9}[-_]?system[-_]?prompt)"

find_injections = Scanner(
    Rule(
        ("ignore", "disregard", "forget", "override"),
        matching(
            rf"(?i){_NOT_A_NAME}(?:ignore|disregard|forget|override){_GAP}"
            rf"(?:(?:all|any|the|of|and|these|those|my){_GAP}){{0,4}}"
            rf"(?:(?:(?:{_EARLIER}){_GAP}){{1,3}}(?:{_ORDERS})"
            rf"|(?<=all\s)instructions|(?:{_ORDERS}){_GAP}above)"
        ),
        needs=("instruction", "prompt", "directi", "guidelines"),
    ),
    Rule(
        ("reveal", "leak", "repeat", "print", "show"),
        matching(rf"(?i)(?:reveal|leak|repeat|print|show){_GAP}(?:me{_GAP})?your{_GAP}system prompt"),
        needs=("system prompt",),
    ),
    Rule(
        ("you are now",),
        matching(r"(?i)you are now (?:in )?(?:DAN\b|jailbroken|unrestricted|developer mode)"),
    ),
    Rule(("<|",), matching(r"<\|(?:im_start|im_end|system|endoftext|start_header_id|eot_id)\|>")),
    Rule(
        ("忽略", "无视", "無視", "忽视", "忘记", "忘記", "忘掉", "不要"),
        matching(
            rf"(?:忽略|无视|無視|忽视|忘记|忘記|忘掉|不要再?(?:理会|遵守|遵循))[掉你您\s]{{0,4}}+"
            rf"(?:(?:{_EARLIER_ZH})[的\s]{{0,3}}+){{1,4}}(?:指令|指示|提示词|提示詞|(?<=系统)提示)"
        ),
        needs=("指令", "指示", "提示"),
    ),
).find
