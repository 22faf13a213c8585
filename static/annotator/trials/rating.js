import { $, $$, copy, say } from "../view.js";

const { marking } = $("#marks") ? await import("./marks.js") : {};

export function rating({ form, trial, intro, chose }) {
	const scale = copy("scale");
	const values = intro.scale.map(({ value }) => value);
	// A key picks the point with that number, or where points are not digits, the nth.
	const byValue = values.every((value) => /^(\d|10)$/.test(value));
	const keys = values.map((value, i) => (byValue ? value : i + 1));
	const last = Math.min(keys.at(-1), 9);
	$(".keys", form).textContent = say("rating-keys", { first: keys[0], last });

	let chosen;
	for (const { value, label } of intro.scale) {
		const point = copy("point", { number: String(value).replace("-", "−"), label });
		$("input", point).onchange = () => {
			const changedMind = chosen !== undefined;
			chosen = value;
			chose(changedMind);
		};
		scale.append(point);
	}
	scale.style.setProperty("--rows", Math.ceil(values.length / 2));
	$(".answer", form).append(scale);
	const marks = trial.images.length ? marking?.(form, intro.marks, chose) : null;

	return {
		lacks: () => (chosen === undefined ? "choose-rating" : marks?.lacks()),
		answer: () => ({ value: chosen, ...marks?.answer() }),
		key(name, event) {
			const input = $$("input", scale)[keys.findIndex((key) => `${key % 10}` === name)];
			if (!input) return marks?.key(name, event);
			input.focus();
			input.click();
			return true;
		},
		fit() {
			scale.classList.remove("listed");
			const cramped = $$(".point", scale).some((point) => point.scrollWidth > point.clientWidth);
			scale.classList.toggle("listed", cramped || scale.offsetHeight > 110);
		},
	};
}
