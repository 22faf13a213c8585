// "Is any part a problem?", then points on the image.

import { $, $$, announce, copy } from "../view.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const inside = (share) => Math.round(Math.min(1, Math.max(0, share)) * 1e4) / 1e4;
const percent = ({ x, y }) => ({ x: Math.round(x * 100), y: Math.round(y * 100) });

function place(node, { x, y }) {
	Object.assign(node.style, { left: `${x * 100}%`, top: `${y * 100}%` });
}

export function marking(form, { question, limit }, chose) {
	const panel = copy("marks", { ask: question });
	const canvas = copy("canvas");
	const [no, yes] = $$("input", panel);
	const marks = new Map();
	let aim = { x: 0.5, y: 0.5 };
	let decisions = 0;
	$(".answer", form).append(panel);
	$(".frame", form).append(canvas);

	panel.onchange = () => {
		canvas.hidden = no.checked;
		$(".how", panel).classList.toggle("unseen", no.checked);
		chose(decisions++ > 0);
	};

	function add(point) {
		if (marks.size >= limit) return announce("marks-full", { limit });
		const dot = copy("dot");
		place(dot, point);
		canvas.append(dot);
		marks.set(dot, point);
		announce("marked", percent(point));
		chose(false);
	}

	function remove(dot) {
		if (!marks.delete(dot)) return;
		dot.remove();
		announce("unmarked");
		chose(true);
	}

	canvas.onclick = ({ target, clientX, clientY }) => {
		if (marks.has(target)) return remove(target);
		const { left, top, width, height } = canvas.getBoundingClientRect();
		add({ x: inside((clientX - left) / width), y: inside((clientY - top) / height) });
	};

	return {
		lacks: () => !decisions && "choose-problem",
		answer: () => ({ problem: yes.checked, marks: yes.checked ? [...marks.values()] : [] }),
		key(name, { target, shiftKey }) {
			const input = [no, yes].find(({ dataset }) => dataset.key === name.toLowerCase());
			if (input) {
				input.click();
				(input === yes ? canvas : no).focus();
			} else if (target !== canvas) {
				return false;
			} else if (ARROWS[name]) {
				const [dx, dy] = ARROWS[name].map((sign) => sign * (shiftKey ? 0.01 : 0.05));
				aim = { x: inside(aim.x + dx), y: inside(aim.y + dy) };
				place($(".aim", canvas), aim);
				announce("aim", percent(aim));
			} else if (name === " ") {
				add(aim);
			} else if (name === "Backspace") {
				remove([...marks.keys()].pop());
			} else {
				return false;
			}
			return true;
		},
	};
}
