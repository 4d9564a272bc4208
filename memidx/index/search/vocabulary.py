"""The little that `search` knows about languages."""


def _groups(text: str) -> list[list[str]]:
    """Split the text into groups at commas, and each group into words."""
    return [group.split() for group in text.split(",")]


FUNCTION_WORDS = frozenset(
    """
    a about also am an and are as at be been being but by can could d did do does doing for from had has have
    having he her here him his how i if in into is it its just ll m may me might must my of on or our re s
    shall she should so t than that the their them then there these they this those to too us ve very was we
    were what when where which who whom whose why will with would you your 的 了 是 在 和 吧 啊 把 被
    或 与 及 将 从
    """.split()  # noqa: SIM905
)

# By Snowball's name for the language, and without accents. Those common in code (`os`, `com`) are left out.
OTHER_FUNCTION_WORDS = {
    language: frozenset(words)
    for language, *words in _groups("""
    german aber am an auf aus bei das dass dem den der des die ein eine einem einen einer es fur haben hat ich
    im in ist kann mit nach oder sich sie sind soll um und vom von wann warum was welche welcher welches wer
    werden wie wir wird wo wurde zu zum zur,
    french a au aux avec c ce ces cette comment d dans de des du elle en est et faut il j je l la le les ne
    nos notre nous on ou par pour pourquoi qu quand que quel quelle quelles quels qui quoi se sont sur un une
    vous,
    spanish a al como con cual cuales cuando de del donde el en es esta estan hay la las lo los nuestro para
    por que quien se son su sus un una y,
    portuguese a ao as como da das de do dos e em esta foi na nas no nos o onde ou para por qual quais quando
    que quem sao se um uma,
    italian a al alla che chi come con cosa da dei del della delle di dove e gli i il in la le lo nel nella
    per perche qual quale quali quando si sono su un una,
    dutch aan bij dat de die een en er het hoe ik in is met naar of om op te van voor waar waarom wanneer wat
    we welke wie wij worden wordt zijn,
    swedish ar att av de den det en ett for fran har hur i jag med och om pa som till vad varfor vem vi vilka
    vilken,
    danish af at de den der det en er et for fra har hvad hvem hvilke hvilken hvor hvordan hvorfor i jeg med
    og om pa som til vi,
    norwegian at av de den det en er et for fra har hva hvem hvilke hvilken hvor hvordan hvorfor i jeg med og
    om pa som til vi,
    finnish etta ja kanssa kuinka kuka me miksi mika milloin missa miten mita on onko ovat se tai tama,
    turkish bir bu da de hangi icin ile kim mi mu nasil ne neden nedir nerede ve veya,
    polish co czy dla dlaczego do gdzie i jak jaka jaki jakie jest kiedy kto ktory na o od sa sie to w z ze,
    czech a co do jak jaka jaky je jsou kde kdo kdy ktery na o pro proc s se to v z ze,
    romanian a care ce cand cine cu cum de din este in la o pe pentru sa se si sunt un unde,
    hungarian a az egy es hogy hogyan hol ki melyik mi miert mikor mit vagy van,
    catalan a al amb de del el els en es i la les on per perque qual quan que qui quin quina un una,
    indonesian adalah apa atau bagaimana dan dari dengan di ini itu kami kapan ke kita mana mengapa pada siapa
    untuk yang,
    serbian da gde i ili iz je kada kako ko koja koji na od sa se sta su u za zasto,
    lithuanian ar i ir is kada kaip kas kodel koks kur kuris mes su yra,
    estonian et ja kas kes kuidas kus me miks millal milline mis on see voi,
    basque bat da dira edo eta nola non nor noiz zein zer zergatik,
    irish ag agus an ar cad cathain cen conas e i is le na ta,
    esperanto al de en estas kaj kial kiam kie kiel kio kiu kun la ni por,
    sesotho ba eng ha ho hobaneng jwang ka kae ke le mang sa tsa ya,
    russian а в во где для зачем и из или к как какая какие какой когда кто ли мы на о по почему с у что это я
    """)
}

# What a question about a day's work says beside the day. These words do not tell one day from another.
ACTIVITY_WORDS = (
    r"\b(?:all|any|anything|everything|again|back|up|over|during|get|got|done|work(?:ed|ing)?|happen(?:ed)?"
    r"|discuss(?:ed|ing)?|talk(?:ed|ing)?|ask(?:ed)?|say|said|tell|show|remind|recap|summari[sz]e|summary"
    r"|please|conversations?|sessions?|chats?|morning|afternoon|evening|night|last year)\b"
    r"|讨论|发生|工作|事情|内容|对话|总结|回顾|一下|[上下]午|[早晚]上|去年|[我你咱们都做干聊说谈忙过些啥事有]"
)

# Chinese function words of more than one character, and particles. They are cut out of a question.
QUESTION_WORDS = (
    "[为為]?什[么麼]|哪[些个個里裡一]?|怎[么麼]?[样樣]?|如何|多少|是否|[请請][问問]|我[们們]|[谁誰吗嗎呢]"
    "|可以|用[于於来來]|[进進]行|一[个個种種]|以及|或者"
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
