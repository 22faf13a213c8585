import { $, $$, copy, say } from "../view.js";
import { radios } from "./radios.js";

export function choice({ form, box, trial, question, given, chose }) {
	const list = box.appendChild(copy("choices"));
	list.append(...question.options.map(({ text }, i) => copy("one-choice", { number: i + 1, label: text })));
	const keys = [..."123456789"].slice(0, question.options.length);
	const { chosen, key } = radios($$("input", list), question, keys, given.choice, chose);
	if (!trial.questions) {
		// A benchmark's step, whose prompt is the answer to the step before.
		form.classList.add("choosing");
		$(".eyebrow", form).textContent = trial.images.length ? say("told") : "";
	}

	return {
		keys: say("choice-keys", { first: 1, last: keys.length }),
		lacks: () => chosen() < 0 && "choose-answer",
		answer: () => ({ choice: chosen() }),
		key,
	};
}
