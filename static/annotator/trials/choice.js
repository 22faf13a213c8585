import { $, $$, copy, say } from "../view.js";
import "./magnify.js";

export function choice({ form, trial, chose }) {
	const list = copy("choices");
	form.classList.add("choosing");
	$(".eyebrow", form).textContent = trial.images.length ? say("told") : "";
	$(".keys", form).textContent = say("choice-keys", { last: Math.min(trial.options.length, 9) });

	let chosen;
	for (const [index, { text }] of trial.options.entries()) {
		const option = copy("one-choice", { number: index + 1, label: text });
		$("input", option).onchange = () => {
			const changedMind = chosen !== undefined;
			chosen = index;
			chose(changedMind);
		};
		list.append(option);
	}
	$(".answer", form).append(list);

	return {
		lacks: () => chosen === undefined && "choose-answer",
		answer: () => ({ choice: chosen }),
		key(name) {
			const input = $$("input", list)[name - 1];
			input?.focus();
			input?.click();
			return Boolean(input);
		},
		fit() {},
	};
}
