"""The little that `search` knows about English and Chinese."""


def _groups(text: str) -> list[list[str]]:
    """Split the text into groups at commas, and each group into words."""
    return [group.split() for group in text.split(",")]


FUNCTION_WORDS = frozenset(
    """
    a about also am an and are as at be been being but by can could d did do does doing for from had has have
    having he her here him his how i if in into is it its just ll m may me might must my of on or our re s
    shall she should so t than that the their them then there these they this those to too us ve very was we
    were what when where which who whom whose why will with would you your 的 了 是 在 和 吧 啊 把 被
    """.split()  # noqa: SIM905
)

QUESTION_WORDS = (
    "[为為]?什[么麼]|哪[些个個里裡一]?|怎[么麼]?[样樣]?|如何|多少|是否|[请請][问問]|我[们們]|[谁誰吗嗎呢]"
)

# Forms that no stemmer can reach by its rules.
BASE_FORMS = {
    form: base
    for base, *forms in _groups("""
    begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children, choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten,
    fall fell fallen, feel felt, find found, fly flew flown, forget forgot forgotten, freeze froze frozen,
    get got gotten, give gave given, go went gone goes, grow grew grown, hear heard, hide hid hidden,
    hold held, index indices, keep kept, know knew known, lead led, lose lost, make made, man men, mean meant,
    meet met, pay paid, person people, run ran, say said, see saw seen, sell sold, send sent, show shown,
    sing sang sung, sleep slept, speak spoke spoken, spend spent, take took taken, teach taught, tell told,
    think thought, throw threw thrown, understand understood, wear wore worn, win won, woman women,
    write wrote written
    """)
    for form in forms
}

# Words that people who work on software use for one another. A word is in one group only.
SYNONYMS = _groups("""
    directory folder dir, subdirectory subfolder subdir, delete remove erase, show display print,
    find search locate, create make generate, run execute, start begin launch, stop halt terminate kill,
    exit quit abort, change modify edit alter, replace substitute, fix repair, check verify, error failure,
    bug defect, ignore skip exclude omit, allow permit, big large huge, small tiny, fast quick,
    join merge combine concatenate, extract unpack, fetch retrieve, save store, choose pick select,
    image picture photo, database db, repository repo, environment env, application app, library lib,
    package pkg, dependency dep, documentation doc, argument arg parameter, option flag, variable var,
    authentication auth, production prod, development dev, temporary temp tmp, information info,
    maximum max, minimum min, character char, javascript js, typescript ts, zero 0, one 1, two 2, three 3,
    four 4, five 5, six 6, seven 7, eight 8, nine 9, ten 10
""")
