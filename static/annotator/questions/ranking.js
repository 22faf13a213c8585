// The options stay where they were shown, at full size; a row of places holds the order.

import { tiles } from "../tiles.js";
import { $, announce, copy, parts, say } from "../view.js";
import { draggable } from "./drag.js";

const LETTERS = "ABCDEFGHI";

export function ranking({ form, box, trial, question, given, pictureOf, chose }) {
	const ofImages = Boolean(trial.options[0].image);
	const list = ofImages ? tiles(form) : box.appendChild(copy("texts"));
	const panel = box.appendChild(copy("ranking"));
	const undoButton = copy("undo");
	const past = [];
	let order = given.order?.flat() ?? trial.options.map(() => null);

	const options = trial.options.map(({ text }, i) => {
		const letter = LETTERS[i];
		const option = ofImages ? pictureOf(i, say("option", { letter })) : copy("text", { text });
		const pick = copy("pick", { letter });
		option.prepend(pick);
		list.append(option);
		pick.onclick = () => toggle(i);
		draggable(pick, () => ghost(i), (target) => drop(i, target));
		return { option, pick, letter, name: `${letter} ${text ?? ""}`.trim() };
	});
	const slots = order.map((_, rank) => {
		const slot = copy("slot");
		$(".slots", panel).append(slot);
		const filled = () => order[rank] !== null;
		slot.onclick = () => filled() && toggle(order[rank]);
		draggable(slot, () => filled() && ghost(order[rank]), (target) => drop(order[rank], target));
		return slot;
	});
	const ties = question.ties && parts.ties(slots, given.order, (changedMind) => (draw(), chose(changedMind)));
	const rankOf = (n) => (ties && n >= 0 ? ties.rankOf(n) : n + 1);

	function token(i) {
		const node = copy("token", { letter: LETTERS[i] });
		if (ofImages) node.prepend($(".frame img", options[i].option).cloneNode());
		return node;
	}

	function ghost(i) {
		const node = form.appendChild(token(i));
		node.classList.add("ghost");
		return node;
	}

	function draw() {
		ties?.draw();
		options.forEach(({ pick, name }, i) => {
			const rank = rankOf(order.indexOf(i));
			pick.classList.toggle("ranked", rank > 0);
			pick.dataset.rank = rank;
			pick.ariaLabel = say(rank ? "ranked" : "unranked", { name, rank });
		});
		slots.forEach((slot, n) => {
			const i = order[n];
			slot.replaceChildren(i === null ? n + 1 : token(i));
			slot.ariaLabel = say(i === null ? "empty" : "ranked", { ...options[i], rank: rankOf(n) });
		});
		undoButton.ariaDisabled = !past.length;
	}

	/** Give option `i` a place, swapping with its holder, or with -1 take its place away. */
	function move(i, rank) {
		const from = order.indexOf(i);
		if (from === rank) return;
		const changedMind = from >= 0 || order[rank] !== null;
		past.push([...order]);
		if (from >= 0) order[from] = order[rank] ?? null;
		if (rank >= 0) order[rank] = i;
		draw();
		announce(rank < 0 ? "unranked" : "ranked", { name: LETTERS[i], rank: rankOf(rank) });
		chose(changedMind);
	}

	const toggle = (i) => move(i, order.includes(i) ? -1 : order.indexOf(null));

	function drop(i, target) {
		const onto = options.findIndex(({ option }) => option.contains(target));
		const rank = onto < 0 ? slots.findIndex((slot) => slot.contains(target)) : order.indexOf(onto);
		if (rank >= 0) move(i, rank);
	}

	function undo() {
		if (!past.length) return;
		order = past.pop();
		draw();
		announce("undone");
		chose(true);
	}

	undoButton.onclick = undo;
	$(".next", form).before(undoButton);
	form.classList.toggle("gallery", ofImages);
	draw();

	return {
		keys: (ties ? `${say("tie-key")} · ` : "") + say("ranking-keys", { last: options.at(-1).letter }),
		lacks: () => order.includes(null) && "rank-all",
		answer: () => ({ order: ties?.grouped(order) ?? order }),
		key(name, { key }) {
			const last = order.findLastIndex((i) => i !== null);
			if (ties && key === "=" && last > 0) return ties.toggle(last), true;
			const typed = name.toUpperCase();
			const i = options.findIndex(({ letter }, n) => typed === letter || typed === `${n + 1}`);
			if (i >= 0) toggle(i);
			if (name === "Backspace") undo();
			return i >= 0 || name === "Backspace";
		},
		holds: () => void options.find((_, i) => !order.includes(i))?.pick.scrollIntoView({ block: "nearest" }),
		activate(on) {
			undoButton.hidden = !on;
			if (ofImages) for (const { pick } of options) pick.hidden = !on;
		},
	};
}
