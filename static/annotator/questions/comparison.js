// A vote between two images. The questions of one screen share the pair.

import { $, $$, copy, say } from "../view.js";
import { enlargeBoth, fitPair } from "./linked.js";
import { radios } from "./radios.js";

const KEYS = { ArrowLeft: "model_a", a: "model_a", ArrowRight: "model_b", b: "model_b", ArrowUp: "tie", ArrowDown: "both_bad" };

function addPair(form, pictureOf) {
	const pair = $(".stage", form).appendChild(copy("pair"));
	for (const [i, letter] of ["A", "B"].entries()) {
		const picture = pair.appendChild(pictureOf(i, say("side", { letter })));
		picture.appendChild(copy("side")).textContent = letter;
		$(".zoom", picture).onclick = () => enlargeBoth(pair);
		$("img", picture).onclick = (event) => enlargeBoth(pair, event);
	}
	form.classList.add("comparing");
	return pair;
}

export function comparison({ form, box, question, given, pictureOf, chose }) {
	const pair = $(".stage .pair", form) ?? addPair(form, pictureOf);
	const votes = box.appendChild(copy("votes", { first: "A", second: "B" }));
	for (const input of $$("input", votes)) if (!question.winners.includes(input.value)) input.parentElement.remove();
	const winners = $$("input", votes).map(({ value }) => value);
	const { chosen, key } = radios($$("input", votes), question, winners, winners.indexOf(given.winner), chose);
	let active;
	const outline = () => active && (pair.dataset.winner = winners[chosen()] ?? "");
	box.addEventListener("change", outline);

	return {
		keys: say("vote-keys"),
		choosesByArrow: true,
		lacks: () => chosen() < 0 && "vote-first",
		answer: () => ({ winner: winners[chosen()] }),
		key(name, { repeat }) {
			const typed = name.length > 1 ? name : name.toLowerCase();
			if (typed === "z") enlargeBoth(pair);
			// A held arrow must not answer the next question too.
			return typed === "z" || (winners.includes(KEYS[typed]) && (repeat || key(KEYS[typed])));
		},
		activate(on) {
			active = on;
			outline();
		},
		fit() {
			const stage = pair.parentElement; // any context images stand before the pair, or above it
			stage.classList.toggle("across", stage.clientWidth > 1.6 * stage.clientHeight);
			fitPair(pair);
		},
	};
}
