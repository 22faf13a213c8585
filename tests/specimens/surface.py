"""Lists what a program can rely on: names, commands, routes and the keys of study.toml.

python -m tests.specimens.surface tests/specimens/NAME/surface.json
"""

import argparse
import ast
import dataclasses
import dis
import inspect
import json
import os
import pkgutil
import sys
import typing
from functools import cached_property
from importlib import import_module
from pathlib import Path

import django

PACKAGES = ("studyapp", "analysis", "annotation")
IN_THE_DOCS = (
    "annotation.datasets.okdcl:read_okdcl",
    "annotation.files:open_files",
    "annotation.languages:_",
)


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).partition(".")[0] in PACKAGES


def parameters_of(function):
    """As in a signature: `*` before a keyword-only name, and `=` after one that has a default."""
    stars = {"VAR_POSITIONAL": "*...", "VAR_KEYWORD": "**..."}
    return [
        stars.get(each.kind.name)
        or "*" * (each.kind is each.KEYWORD_ONLY)
        + each.name
        + "=" * (each.default is not each.empty)
        for each in inspect.signature(function).parameters.values()
    ]


def members_of(cls):
    """The public attributes that our own classes define, by name."""
    own = [vars(base) for base in reversed(cls.__mro__) if is_ours(base)]
    return {name: v for each in own for name, v in each.items() if not name.startswith("_")}


def fields_of(cls):
    own = [base for base in cls.__mro__ if is_ours(base)]
    names = {name for base in own for name in inspect.get_annotations(base)}
    if "__init__" in vars(cls) and not dataclasses.is_dataclass(cls):
        names |= assigned_by(cls.__init__)
    return sorted(name for name in names | set(members_of(cls)) if not name.startswith("_"))


def assigned_by(function):
    return {op.argval for op in dis.get_instructions(function) if op.opname == "STORE_ATTR"}


def describe(thing):
    if not inspect.isclass(thing):
        return (
            {"parameters": parameters_of(thing)}
            if inspect.isfunction(inspect.unwrap(thing))
            else {}
        )
    if issubclass(thing, django.db.models.Model):
        return {"fields": sorted(field.name for field in thing._meta.get_fields())}
    described = {"fields": fields_of(thing)}
    if inspect.isfunction(thing.__init__) or hasattr(thing, "_fields"):
        described["parameters"] = parameters_of(thing)
    methods = {name: getattr(thing, name) for name in members_of(thing)}
    return described | {
        "methods": {
            name: parameters_of(method)
            for name, method in methods.items()
            if inspect.isfunction(method) or inspect.ismethod(method)
        }
    }


def classes_in(hint):
    if inspect.isclass(origin := typing.get_origin(hint) or hint) and is_ours(origin):
        yield origin
    for argument in hint if isinstance(hint, list) else typing.get_args(hint):
        yield from classes_in(argument)


def returned_by(thing):
    """Our classes in a function's result and `**settings`, or in a class's fields and methods."""
    if inspect.isclass(thing):
        hints = typing.get_type_hints(thing)
        yield from classes_in([hint for name, hint in hints.items() if not name.startswith("_")])
        for member in members_of(thing).values():
            if isinstance(member, property | cached_property):
                member = member.fget if isinstance(member, property) else member.func
            if inspect.isfunction(member):
                yield from returned_by(member)
    elif inspect.isfunction(thing):
        hints = typing.get_type_hints(thing)
        yield from classes_in([hints.get("return"), hints.get("settings")])


def names():
    import analysis.stats
    import annotation.models
    import studyapp

    waiting, found = [*(f"studyapp:{name}" for name in studyapp.__all__), *IN_THE_DOCS], {}
    while waiting:
        if (path := waiting.pop()) not in found:
            thing = pkgutil.resolve_name(path)
            found[path] = describe(thing)
            waiting += [f"{cls.__module__}:{cls.__qualname__}" for cls in returned_by(thing)]
    for name in annotation.models.__all__:
        found[f"annotation.models:{name}"] = describe(getattr(annotation.models, name))
    for listed in pkgutil.walk_packages(analysis.stats.__path__, "analysis.stats."):
        module = import_module(listed.name)
        for name, thing in vars(module).items():
            own = getattr(thing, "__module__", None) == listed.name or name.isupper()
            if name in getattr(module, "__all__", ()) or (own and is_defined(name, module)):
                found[f"{listed.name}:{name}"] = describe(thing)
    return found


def is_defined(name, module):
    """Whether it is public, and not merely imported there."""
    imports = (
        n for n in ast.parse(inspect.getsource(module)).body if isinstance(n, ast.ImportFrom)
    )
    return not name.startswith("_") and all(name != a.name for n in imports for a in n.names)


def flags_of(parser, command):
    """Each flag, and each choice of an argument, under its command or subcommand."""
    found = {command: []}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, subparser in action.choices.items():
                found |= flags_of(subparser, f"{command} {name}")
        elif action.help != argparse.SUPPRESS:
            before = "".join(f"{flag}=" for flag in action.option_strings[-1:])
            found[command] += [
                *action.option_strings,
                *(f"{before}{c}" for c in action.choices or ()),
            ]
    return found


def commands():
    from django.core.management import get_commands, load_command_class

    found = {}
    for name, app in get_commands().items():
        if app.partition(".")[0] in PACKAGES:
            found |= flags_of(load_command_class(app, name).create_parser("studyapp", name), name)
    return found


def routes(patterns=None, prefix=""):
    from django.urls import get_resolver

    for each in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(each, "url_patterns"):
            yield from routes(each.url_patterns, prefix + str(each.pattern))
        else:
            yield prefix + str(each.pattern)


def study_keys(model=None, prefix=""):
    from annotation.config import StudyConfig

    for name, field in (model or StudyConfig).model_fields.items():
        yield prefix + name
        for section in classes_in(field.annotation):
            yield from study_keys(section, f"{prefix}{name}.")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "studyapp.settings"
    django.setup()
    parts = {"names": names(), "commands": commands()}
    lines = {
        part: ",\n".join(f"{json.dumps(key)}: {json.dumps(own[key])}" for key in sorted(own))
        for part, own in parts.items()
    }
    lists = {"routes": sorted(set(routes())), "study_keys": sorted(study_keys())}
    blocks = [f'"{part}": {{\n{text}\n}}' for part, text in lines.items()]
    blocks += [f'"{part}": {json.dumps(own, indent=0)}' for part, own in lists.items()]
    Path(sys.argv[1]).write_text("{\n" + ",\n".join(blocks) + "\n}\n")
