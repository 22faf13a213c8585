import { $$, copy, parts, say } from "../view.js";
import { radios } from "./radios.js";

export function rating(screen) {
	const { box, trial, question, intro, given, chose } = screen;
	const points = question.scale ?? intro.scale;
	const values = points.map(({ value }) => value);
	// A key picks the point with that number, or where points are not digits, the nth.
	const byValue = values.every((value) => /^(\d|10)$/.test(value));
	const numbers = values.map((value, i) => (byValue ? value : i + 1));
	const keys = numbers.map((number) => `${number % 10}`);
	const scale = box.appendChild(copy("scale"));
	scale.style.setProperty("--rows", Math.ceil(values.length / 2));
	points.forEach(({ value, label }, i) => {
		const point = scale.appendChild(copy("point", { number: `${value}`.replace("-", "−"), label }));
		if (!byValue && i < 10) point.dataset.key = keys[i];
	});
	const { chosen, key } = radios($$("input", scale), question, keys, values.indexOf(given.value), chose);
	// The unnamed rating's marks are part of its answer.
	const marks = trial.images[0] && intro.marks ? parts.marks({ ...screen, question: intro.marks }) : null;

	return {
		keys: say("choice-keys", { first: numbers[0], last: Math.min(numbers.at(-1), 9) }),
		lacks: () => (chosen() < 0 ? "choose-rating" : marks?.lacks()),
		answer: () => ({ value: values[chosen()], ...marks?.answer() }),
		key: (name, event) => key(name) ?? marks?.key(name, event),
		fit() {
			scale.classList.remove("listed");
			const cramped = $$(".point", scale).some((point) => point.scrollWidth > point.clientWidth);
			scale.classList.toggle("listed", cramped || scale.offsetHeight > 110);
		},
	};
}
