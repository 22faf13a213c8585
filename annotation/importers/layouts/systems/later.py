"""A further system for a study that was made from folders, as a later wave brings it."""

from dataclasses import replace
from pathlib import PurePosixPath

from annotation.design.model import Design
from annotation.design.vocabulary import SYSTEMS_LAYOUT
from annotation.errors import Problem, counted, raise_problems
from annotation.files.fileset import FileSet
from annotation.files.images import is_image_name
from annotation.importers.layouts import has_rows
from annotation.importers.layouts.systems.match import context_column
from annotation.importers.layouts.systems.prompts import prompt_files


def with_the_studys_prompts(files: FileSet, earlier: Design) -> FileSet:
    """Images that come alone get the study's prompts and context. Their folder names them."""
    alone = not (has_rows(files) or prompt_files(files)) and any(map(is_image_name, files))
    if earlier.layout != SYSTEMS_LAYOUT or not alone:
        return files
    folder = PurePosixPath(files.origin.replace("\\", "/"))
    system = folder.name.removesuffix(".zip") or "new"
    loaders = {f"{system}/{name}": load for name, load in files.loaders.items()}
    stored = earlier.files.loaders
    loaders |= {name: stored[name] for name in prompt_files(stored)}
    for item in (item for item in earlier.stimuli if item.wave == 1):
        for name in item.other_images.values():
            inner = name.partition("/")[2]
            loaders[inner if context_column(inner.partition("/")[0]) else name] = stored[name]
    return replace(files, origin=str(folder.parent), loaders=loaders)


def require_same_prompt_ids(added: Design, earlier: Design) -> None:
    """Systems are paired by the id of their prompt, so every wave must call a prompt the same."""
    if added.layout != SYSTEMS_LAYOUT:
        return
    known = {(s.labels.get("prompt_id"), s.prompt) for s in earlier.stimuli if "system" in s.labels}
    ids, texts = {own for own, _ in known if own}, {text for _, text in known}
    odd = [
        item
        for item in added.stimuli
        if not item.attention_check and (item.labels.get("prompt_id"), item.prompt) not in known
        if item.labels.get("prompt_id") in ids or (item.prompt in texts and not item.other_images)
    ]
    message = (
        "its prompt has another id in the study, or its id another prompt "
        f"({counted(len(odd), 'image')}). Bring the study's own file of prompts, with any new ones "
        "added, or the system's folder alone."
    )
    raise_problems([Problem(item.place, message) for item in odd[:1]])
