"""Which of a pair's members are compared with which. Kept light, for `study open` to import."""

from annotation.design.model import Design, Pair

Ids = tuple[str, ...]


def sides(pair: Pair, dataset: Design) -> tuple[Ids, Ids, Ids]:
    """Its references, tests and controls. Without a test, plainly contradicted members are."""
    references, tests, controls = (
        tuple(member.sample_id for member in pair.members if member.role == role)
        for role in ("reference", "test", "control")
    )
    if tests:
        return references, tests, controls
    tests = tuple(name for name in controls if dataset.by_id[name].control_type)
    return references, tests, tuple(name for name in controls if name not in tests)
