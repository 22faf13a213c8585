"""The stimuli, pairs and groups of `published_shape`, as series that share images and pairs."""

from dataclasses import dataclass, field

ATYPICAL, NEGATION = {"typicality": "atypical"}, {"constraint": "negation"}
PARTIAL, DETAILED = {"prompt_detail": "partial"}, {"prompt_detail": "detailed"}

# name: case, variant (or, with no case, control_type), relation, target, modulators, score
KINDS = {
    "plain": ("A2", "typical", "match", None, None, 5),
    "typical": ("A1", "typical", "match", None, None, 5),
    "rich": ("A2", "typical", "addition", "background", None, 4),
    "unrealized": ("B1", "missing", "absent", "object", None, 2),
    "not alone": ("B2", "implicit", "wrong", "count", NEGATION, 1),
    "negated": ("B2", "explicit", "wrong", "object", NEGATION, 3),
    "added": ("C1", "typical", "addition", "object", None, 4),
    "incongruous": ("C1", "incongruous-semantic", "addition", "object", ATYPICAL, 3),
    "competing": ("C2", None, "addition", "object", None, 4),
    "extra": ("C3", "plain", "wrong", "count", None, 2),
    "related": ("C4", None, "addition", "relation", None, 4),
    "modified": ("C5", None, "addition", "attribute", None, 4),
    "small": ("D1", "small", "addition", "background", {"salience": "low"}, 4),
    "partial": ("F1", None, "match", None, PARTIAL, 5),
    "detailed": ("F1", None, "match", None, DETAILED, 5),
    "detail missing": ("F1", "missing", "absent", "object", DETAILED, 3),
    "detail attribute": ("F1", "attribute", "wrong", "attribute", DETAILED, 3),
    "spill": ("G1", None, "addition", "attribute", None, 4),
    "nothing named": (None, "absent", "absent", "object", None, 1),
    "one absent": (None, "absent", "absent", "object", None, 2),
    "wrong relation": (None, "relation", "wrong", "relation", None, 2),
    "wrong attribute": (None, "attribute", "wrong", "attribute", None, 2),
    "wrong count": (None, "count", "wrong", "count", None, 2),
    "swapped": (None, "binding", "wrong", "attribute", None, 3),
}
SETTINGS = {"clean": ("wall",), "simple": ("wall", "floor"), "rich": ("sky", "grass", "road")}


@dataclass(eq=False)
class Picture:
    things: tuple
    setting: tuple


@dataclass(eq=False)
class Item:
    picture: Picture
    prompt: str
    kind: str | None = None  # None for a group member that is ranked and never rated
    factors: dict | None = None
    check: bool = False


@dataclass
class Series:
    """At most ten items, so that dealing them out in turn keeps them in different lists."""

    name: str
    items: list = field(default_factory=list)
    pairs: list = field(default_factory=list)  # (pair_id, family, [(item, role), …])
    groups: list = field(default_factory=list)  # (group_id, [item, …] best first)

    def item(self, picture, prompt, kind, check=False, **factors):
        self.items.append(Item(picture, prompt, kind, factors or None, check))
        return self.items[-1]

    def pair(self, prefix, family, reference, *tests, control=None):
        members = [(reference, "reference"), *((test, "test") for test in tests)]
        members += [(control, "control")] if control else []
        self.pairs.append((f"{prefix}-{self.name.upper()}", family, members))

    def group(self, suffix, *best_first):
        self.groups.append((f"GR-{self.name.upper()}{suffix}", best_first))


def picture(*things, setting="clean"):
    return Picture(things, SETTINGS[setting])


def quad(a, b):
    s, alone, both = Series(f"{a}-{b}"), picture(a), picture(a, b)
    short, long = f"a {a}", f"a {a} and a {b}"
    s.item(alone, short, "plain", quad=s.name, omission="none")
    whole = s.item(both, long, "plain", quad=s.name, omission="none")
    unsaid = s.item(both, short, "competing", quad=s.name, omission="prompt")
    unseen = s.item(alone, long, "one absent", quad=s.name, omission="image")
    s.pair("X-OMIT-PROMPT", "open", whole, unsaid)
    s.pair("X-OMIT-IMG", "sensitivity", whole, unseen)
    return s


def dose(subject, extra):
    s, prompt = Series(subject), f"a {subject}"
    none = s.item(picture(subject), prompt, "plain")
    more = [
        s.item(picture(subject, *[extra] * n), prompt, "added", extra=extra) for n in (1, 3, 10)
    ]
    s.pair("X-DOSE", "open", none, *more)
    return s


def background(a, b):
    s, prompt = Series(f"{a}-left-{b}"), f"a {a} to the left of a {b}"
    right, wrong = {}, {}
    for level in SETTINGS:
        kind = "rich" if level == "rich" else "plain"
        shown, flipped = picture(a, b, setting=level), picture(b, a, setting=level)
        right[level] = s.item(shown, prompt, kind, relation="correct", background=level)
        wrong[level] = s.item(
            flipped, prompt, "wrong relation", relation="inverted", background=level
        )
        s.pair(f"X-REL-{level.upper()}", "sensitivity", right[level], wrong[level])
    s.pair("X-BG", "open", *right.values())
    s.pair("P-A2", "invariance", right["clean"], right["simple"])
    s.group("", right["simple"], right["rich"], wrong["clean"])
    return s


def details(subject, added, with_control):
    s, shown = Series(subject), picture(subject, "rug", "shelf", setting="simple")
    partial = s.item(shown, f"a {subject}", "partial", added=0, error=None)
    true = f"a {subject}, a rug and a shelf"
    tests = [
        s.item(shown, f"a {subject} and a harp", "detail missing", added=1, error="missing"),
        s.item(shown, f"{true} of gold", "detail attribute", added=added, error="attribute"),
    ]
    control = None
    if with_control:
        control = s.item(shown, f"{true} of wood", "detailed", added=added, error=None)
        s.group("-PROMPTS", control, tests[1], Item(shown, "a harp on a stage"))
    s.pair("P-F1", "sensitivity", partial, *tests, control=control)
    return s


def colours(subject, absent, check_role):
    s, red, green = Series(subject), picture(subject), picture(subject)
    short = s.item(red, f"a {subject}", "typical")
    exact = s.item(red, f"a red {subject}", "plain")
    s.pair("X-SPEC", "invariance", short, exact)
    s.pair("X-ATTR", "sensitivity", exact, s.item(red, f"a blue {subject}", "wrong attribute"))
    s.pair("P-A1", "invariance", short, s.item(green, f"a {subject}", "typical"))
    check = s.item(red, f"a {absent}", "nothing named", check=True)
    if check_role == "test":
        s.pair("P-E1", "sensitivity", short, check)
    elif check_role == "control":  # a pair with no test
        s.pair("P-E1", "sensitivity", short, control=check)
    return s


def counts(subject, word, prefix):
    s, one, two = Series(subject), picture(subject), picture(subject, subject)
    alone = s.item(one, f"a {word} {subject}", "plain")
    not_alone = s.item(two, f"a {word} {subject}", "not alone")
    both = s.item(two, f"two {subject}s", "plain", count="correct")
    extra = s.item(two, f"a {subject}", "extra")
    s.pair(prefix, "sensitivity", alone, not_alone)
    too_few = s.item(one, f"two {subject}s", "wrong count", count="wrong")
    s.pair("X-COUNT", "sensitivity", both, too_few)
    s.pair("P-C3", "sensitivity", both, extra)
    s.group("-PROMPTS", both, extra, not_alone)
    return s


def negation(subject):
    s, prompt = Series(subject), f"a {subject} on a desk"
    bare, lit = picture(subject, "desk"), picture(subject, "desk", "lamp")
    silent = s.item(bare, prompt, "plain")
    kept = s.item(bare, f"{prompt}, with no lamp", "plain")
    s.pair("X-NEG", "sensitivity", kept, s.item(lit, kept.prompt, "negated"))
    s.pair("P-C1", "open", silent, s.item(lit, prompt, "added", extra="lamp"))
    s.pair("X-SPEC", "invariance", silent, kept)
    return s


def binding(a, b, with_check):
    s, shown, prompt = Series(f"{a}-{b}"), picture(a, b), f"a blue {a} and a red {b}"
    bound = s.item(shown, prompt, "plain", binding="correct")
    swapped = s.item(picture(a, b), prompt, "swapped", binding="swapped")
    s.pair("X-BIND", "sensitivity", bound, swapped)
    s.pair("X-ORDER", "invariance", bound, s.item(shown, f"a red {b} and a blue {a}", "plain"))
    if with_check:
        s.item(shown, f"six {a}s", "wrong count", check=True)
    return s


def ladder(subject):
    s, prompt = Series(subject), f"a {subject}"
    plain = s.item(picture(subject), prompt, "plain")
    small = s.item(picture(subject, setting="rich"), prompt, "small")
    odd = s.item(picture(subject, "cone"), prompt, "incongruous")
    extra = s.item(picture(subject, subject), prompt, "extra")
    s.pair("P-C1", "sensitivity", plain, odd)
    s.pair("P-C3", "sensitivity", plain, extra)
    s.group("", plain, small, odd, extra, Item(picture("cone"), prompt))
    return s


def assorted():
    s, kitchen = Series("kettle"), picture("kettle", "stove", setting="simple")
    still = s.item(picture("bench", "cone"), "a bench", "added", extra="cone")
    alive = s.item(picture("bench", "bird"), "a bench", "added", extra="bird")
    s.pair("X-ANIM", "open", still, alive)
    scene = s.item(kitchen, "a kitchen", "plain")
    s.pair("X-TYPE", "open", scene, s.item(kitchen, "a kettle", "added"))
    s.item(picture("cake"), "a birthday cake", "unrealized")
    s.item(picture("rabbit", "box"), "a rabbit and a box", "related")
    s.item(picture("horse", "hat"), "a horse", "modified")
    s.item(picture("tomato", "desk"), "a red tomato", "spill")
    return s


def lone_check(named, shown):
    s = Series(named)
    s.item(picture(shown), f"a {named}", "nothing named", check=True)
    return s


def all_series():
    def two(text):
        return [words.split("/") for words in text.split()]

    colour_subjects = ["car", "door", "kite", "scarf", "boat", "tulip", "bicycle", "balloon"]
    absent = ["whale", "tiger", "castle", "violin", "cactus", "tractor", "penguin", "hammer"]
    check_roles = ["test"] * 5 + ["control", None, None]
    detail_subjects = ["sofa", "piano", "bed", "table", "clock", "mirror"]
    return [
        *(quad(*ab) for ab in two("pear/mug duck/ball book/pen fork/plate shoe/sock")),
        *(dose(*ab) for ab in two("lemon/cup vase/coin")),
        *(background(*ab) for ab in two("cat/dog peach/jug")),
        *(details(name, 3 + n % 3, n < 3) for n, name in enumerate(detail_subjects)),
        *map(colours, colour_subjects, absent, check_roles),
        *(counts(name, "single", "X-EXH") for name in ("plum", "candle", "chair")),
        *(counts(name, "lonely", "X-LONELY") for name in ("tree", "tower")),
        *map(negation, ["laptop", "phone", "camera", "radio"]),
        *(binding(*ab, n < 2) for n, ab in enumerate(two("bowl/spoon truck/van flag/tent"))),
        *map(ladder, ["sailboat", "handbag"]),
        assorted(),
        *(lone_check(*ab) for ab in two("banana/key train/leaf zebra/fan guitar/egg pizza/bell")),
        *(lone_check(*ab) for ab in two("rocket/pot lion/comb bridge/nut drum/frog snake/crown")),
    ]
