"""A dataset's stimuli, groups and lists as a study's rows."""

from collections.abc import Iterator

from annotation import storage
from annotation.datasets import model
from annotation.materials import Materials
from annotation.models import Stimulus, Study, StudyList
from annotation.trials.instructed import instructed_checks


def store_stimuli(study: Study, materials: Materials) -> None:
    stimuli = Stimulus.objects.bulk_create(_stimuli(study, materials))
    ids = {(stimulus.kind, stimulus.name): stimulus.pk for stimulus in stimuli}
    instructed = Stimulus.objects.bulk_create(instructed_checks(study))
    for planned in materials.plan.lists:
        StudyList.objects.create(study=study, number=planned.number).stimuli.add(
            *(ids["rating", name] for name in planned.sample_ids),
            *(ids["ranking", name] for name in planned.group_ids),
            *instructed,
        )


def _stimuli(study: Study, materials: Materials) -> Iterator[Stimulus]:
    dataset = materials.dataset

    def image(image_id: str) -> dict[str, str]:
        sha256 = materials.dataset_digests[dataset.images[image_id]]
        return {"image_id": image_id, "copy": storage.copy_name(study, sha256)}

    def option(member: model.GroupMember, axis: str) -> dict[str, object]:
        rated = dataset.by_id.get(member.sample_id or "")
        return {
            "name": member.name,
            "sample_id": member.sample_id,
            "hypothetical_score": rated.hypothetical_score if rated else None,
            **(image(member.image_id) if axis == "image" else {"text": member.prompt}),
        }

    for each in dataset.stimuli:
        yield Stimulus(
            study=study,
            kind="rating",
            name=each.sample_id,
            prompt=each.prompt,
            images=[image(image_id) for image_id in each.image_ids],
            attention_check=each.attention_check,
            hypothetical_score=each.hypothetical_score,
            labels=model.flat_labels(each.labels),
        )
    for group in dataset.groups:
        first = group.members[0]
        yield Stimulus(
            study=study,
            kind="ranking",
            name=group.group_id,
            prompt=first.prompt if group.axis == "image" else "",
            images=[] if group.axis == "image" else [image(first.image_id)],
            options=[option(member, group.axis) for member in group.members],
            labels={"ranking_hypothetical": group.ranking_hypothetical},
        )
