// The prompt's words, to be marked. Marking none must be said, so that it is no oversight.

import { $, $$, copy, say } from "../view.js";

const MOVES = { ArrowLeft: -1, ArrowRight: 1 };

export function words({ form, box, question, given, chose }) {
	const list = box.appendChild(copy("word-list"));
	const none = $("input", box.appendChild(copy("no-words")));
	list.dir = $(".words", form).dir;
	list.append(...question.words.map((label) => copy("word", { label })));
	const inputs = $$("input", list);
	const marked = () => inputs.flatMap(({ checked }, i) => (checked ? i : []));

	// One stop for Tab, however long the prompt.
	const stopAt = (stop) => inputs.forEach((input) => (input.tabIndex = input === stop ? 0 : -1));
	stopAt(inputs[0]);
	inputs.forEach((input, i) => {
		input.checked = given.words?.includes(i);
		input.onfocus = () => stopAt(input);
		input.onchange = () => {
			none.checked = false;
			chose(!input.checked);
		};
	});
	Object.assign(none, { name: `q-${question.name}`, checked: given.words?.length === 0 });
	none.onchange = () => chose(marked().length > 0, true);
	// "None" and "cannot answer" alike take the marks away.
	box.addEventListener("input", ({ target }) => {
		if (target.type === "radio") for (const input of inputs) input.checked = false;
	});

	const lacks = () => !none.checked && !marked().length && "mark-words";
	return {
		keys: say("words-keys"),
		lacks,
		answer: () => (lacks() ? {} : { words: marked() }),
		key(name, { target }) {
			if (name.toLowerCase() === none.dataset.key) {
				none.click();
			} else if (MOVES[name]) {
				const step = MOVES[name] * (list.dir === "rtl" ? -1 : 1);
				inputs[inputs.includes(target) ? inputs.indexOf(target) + step : 0]?.focus();
			} else {
				return false;
			}
			return true;
		},
	};
}
