// No or Yes, then points on the image.

import { $, $$, announce, copy, say } from "../view.js";
import { radios } from "./radios.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const inside = (share) => Math.round(Math.min(1, Math.max(0, share)) * 1e4) / 1e4;
const percent = ({ x, y }) => ({ x: Math.round(x * 100), y: Math.round(y * 100) });

function place(node, { x, y }) {
	Object.assign(node.style, { left: `${x * 100}%`, top: `${y * 100}%` });
}

export function marks({ form, box, question, given, chose }) {
	const panel = box.appendChild(copy("marks"));
	const canvas = $(".frame", form).appendChild(copy("canvas"));
	const inputs = $$("input", panel);
	const yes = inputs[1];
	const dots = new Map();
	let aim = { x: 0.5, y: 0.5 };
	$(".ask", panel).textContent = panel.ariaLabel = question.text ?? question.question;
	panel.dataset.look = canvas.dataset.look = ($$(".canvas", form).length - 1) % 3;

	const keys = inputs.map(({ dataset }) => dataset.key);
	const { chosen, key } = radios(inputs, { name: question.name ?? "" }, keys, Number(given.problem), (changedMind) =>
		chose(changedMind, !yes.checked));
	const draw = () => $(".how", panel).classList.toggle("unseen", (canvas.hidden = !yes.checked));
	box.addEventListener("change", draw);
	draw();

	function put(point) {
		place(canvas.appendChild(copy("dot")), point);
		dots.set(canvas.lastChild, point);
	}

	function add(point) {
		if (dots.size >= question.limit) return ($(".nudge", form).textContent = say("marks-full", question));
		put(point);
		announce("marked", percent(point));
		chose(false);
	}

	function remove(dot) {
		if (!dots.delete(dot)) return;
		dot.remove();
		announce("unmarked");
		chose(true);
	}

	given.marks?.forEach(put);
	canvas.onclick = ({ target, clientX, clientY }) => {
		if (dots.has(target)) return remove(target);
		const { left, top, width, height } = canvas.getBoundingClientRect();
		add({ x: inside((clientX - left) / width), y: inside((clientY - top) / height) });
	};

	return {
		keys: say("marks-keys"),
		lacks: () => chosen() < 0 && "choose-problem",
		answer: () => ({ problem: [false, true][chosen()], marks: yes.checked ? [...dots.values()] : [] }),
		// The image takes the points of the marks question that was current last.
		activate(on) {
			if (on) for (const each of $$(".canvas", form)) each.inert = each !== canvas;
		},
		freeze: () => (canvas.inert = true),
		key(name, { target, shiftKey }) {
			if (key((question.name && keys[name - 1]) || name.toLowerCase())) {
				if (yes.checked) canvas.focus();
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
				remove([...dots.keys()].pop());
			} else {
				return false;
			}
			return true;
		},
	};
}
