"""The files that the flags name, and those that the dataset keeps beside them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from analysis.benchmarks.okdcl.split import Split
from annotation.errors import InputError, Problem, counted
from annotation.files.fileset import FileSet, open_files, read_file
from annotation.importers.benchmarks import okdcl
from annotation.importers.benchmarks.okdcl import MASK_FOLDERS, ByStem, Masks

Flags = Mapping[str, Any]


@dataclass(frozen=True)
class Labels:
    classes: dict[str, int]  # by sample
    synsets: dict[int, str]
    names: dict[int, str]


def read_labels(flags: Flags) -> Labels:
    path = flags["labels"]
    content, mapping_path = read_file(path), flags["mapping"] or path.with_name(okdcl.MAPPING_FILE)
    if not mapping_path.exists():
        message = "there is no such file. Name the class mapping with --mapping."
        raise InputError(Problem(str(mapping_path), message))
    mapping = okdcl.read_mapping(read_file(mapping_path), str(mapping_path))
    labels = okdcl.read_labels(content, str(path), mapping)
    beside = mapping_path.with_name(okdcl.NAMES_FILE)
    loaders = {beside.name: partial(read_file, beside)} if beside.is_file() else {}
    names = okdcl.read_class_names(FileSet(str(beside.parent), loaders), mapping)
    return Labels(
        {sample_id: mapping[synset] for sample_id, synset in labels.items()},
        {index: synset for synset, index in mapping.items()},
        {index: names[synset] for synset, index in mapping.items()},
    )


def read_split(flags: Flags, labels: Labels) -> tuple[Split, list[Problem]]:
    """Soft masks that were only found, and not asked for, may lack samples: then a warning."""
    hard = flags["masks"]
    if (hard / MASK_FOLDERS["hard"]).is_dir():
        hard /= MASK_FOLDERS["hard"]
    named = {"hard": hard} | {kind: flags[f"{kind}_masks"] for kind in ("instance", "component")}
    kinds, warnings = {}, []
    for kind, given in named.items():
        path = given or hard.parent / MASK_FOLDERS[kind]
        if not given and not path.is_dir():
            continue
        masks = Masks(open_files(path))
        if not (missing := [sample for sample in labels.classes if sample not in masks]):
            kinds[kind] = masks
            continue
        lacks = f"has no mask for {counted(len(missing), 'sample')}, such as {missing[0]}.png"
        if given:
            raise InputError(Problem(str(path), f"{lacks}. Every labelled sample needs one."))
        warnings.append(Problem(str(path), f"{lacks}, so it is not used."))
    return Split(labels.classes, kinds), warnings


def find_images(flags: Flags) -> ByStem:
    if flags["images"]:
        return ByStem(open_files(flags["images"]))
    root = flags["labels"].parent
    loaders = {
        f"{split}/{name}": load
        for split in okdcl.SPLITS
        if (root / split).is_dir()
        for name, load in open_files(root / split).loaders.items()
    }
    return ByStem(FileSet(str(root), loaders))
