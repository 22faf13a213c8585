"""A dataset's stimuli, groups and lists as a study's rows."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from annotation import storage
from annotation.design import model
from annotation.importers.materials import Materials
from annotation.models import Stimulus, Study, StudyList
from annotation.questions.base import QUALIFICATION
from annotation.questions.instructed import Instructed


def store_stimuli(study: Study, materials: Materials) -> None:
    rows = _steps if materials.dataset.questions else _stimuli
    samples, groups = defaultdict(list), {}
    for stimulus in Stimulus.objects.bulk_create(rows(study, materials)):
        if stimulus.kind == "ranking":
            groups[stimulus.name] = stimulus.pk
        else:
            samples[stimulus.item or stimulus.name].append(stimulus.pk)
    instructed = Stimulus.objects.bulk_create(_instructed_checks(study))
    Stimulus.objects.bulk_create(_qualification_trials(study))
    # In bulk, since on SQLite every annotator of every study waits for this transaction.
    plans, entry = materials.plan.lists, StudyList.stimuli.through
    lists = StudyList.objects.bulk_create(StudyList(study=study, number=p.number) for p in plans)
    entry.objects.bulk_create(
        entry(studylist_id=study_list.pk, stimulus_id=stimulus_id)
        for study_list, planned in zip(lists, plans, strict=True)
        for stimulus_id in {
            *(pk for name in planned.sample_ids for pk in samples[name]),
            *(groups[name] for name in planned.group_ids),
            *(check.pk for check in instructed),
        }
    )


def _instructed_checks(study: Study) -> Iterator[Stimulus]:
    asked = Instructed.of(study.config).right_answers(study.config.lists.instructed)
    for number, right in enumerate(asked, 1):
        yield Stimulus(
            study=study,
            kind=Instructed.subject,
            name=f"instructed-{number}",
            attention_check=True,
            right_answer=right,
        )


def _qualification_trials(study: Study) -> Iterator[Stimulus]:
    """What they show is in the settings. These rows give their answers something to be about."""
    for number, trial in enumerate(study.config.qualification.trials, 1):
        name = f"qualification-{number}"
        yield Stimulus(study=study, kind=QUALIFICATION, name=name, prompt=trial.prompt)


def _image(study: Study, materials: Materials, image_id: str) -> dict[str, str]:
    sha256 = materials.dataset_digests[materials.dataset.images[image_id]]
    return {"image_id": image_id, "copy": storage.copy_name(study, sha256)}


def _steps(study: Study, materials: Materials) -> Iterator[Stimulus]:
    for question in materials.dataset.questions.values():
        for number, step in enumerate(question.steps, 1):
            right = {
                "text": {"text": step.reference},
                "choice": None if step.right is None else {"option": step.right},
                "region": {"masks": step.masks},
            }
            yield Stimulus(
                study=study,
                kind=step.kind,
                name=question.trial_name(step),
                item=question.id,
                step=number,
                prompt=step.prompt,
                question=step.question,
                images=[_image(study, materials, name) for name in question.images],
                options=[{"name": text, "text": text} for text in step.options],
                right_answer=right[step.kind],
                attention_check=question.check,
                labels={**question.labels, "category": question.category, "step": step.name},
            )


def _stimuli(study: Study, materials: Materials) -> Iterator[Stimulus]:
    dataset, image = materials.dataset, partial(_image, study, materials)

    def option(member: model.GroupMember, axis: str) -> dict[str, object]:
        rated = dataset.by_id.get(member.sample_id or "")
        return {
            "name": member.name,
            "sample_id": member.sample_id,
            "hypothetical_score": rated.hypothetical_score if rated else None,
            **(image(member.image_id) if axis == "image" else {"text": member.prompt}),
        }

    for each in dataset.stimuli if materials.config.asks_about("rating") else ():
        labels = model.flat_labels(each.labels)
        if each.attention_check and each.control_type:  # as the reader understood it, for the rules
            labels["control_type"] = each.control_type
        yield Stimulus(
            study=study,
            kind="rating",
            name=each.sample_id,
            prompt=each.prompt,
            images=[image(image_id) for image_id in each.image_ids],
            context=[
                {"name": column, "copy": storage.copy_name(study, materials.dataset_digests[name])}
                for column, name in each.context.items()
            ],
            own_questions={
                name: [
                    {"id": q.question_id, "text": q.text, "options": q.choices, "answer": q.answer}
                    for q in rows
                ]
                for name, rows in each.own_questions.items()
            },
            attention_check=each.attention_check,
            hypothetical_score=each.hypothetical_score,
            labels=labels,
        )
    for group in dataset.groups if materials.config.asks_about("ranking") else ():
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
