// Dragging by mouse, pen or finger. A press that barely moves stays a click.

import { $ } from "../view.js";

const SLACK = 8;

export function draggable(node, makeGhost, drop) {
	let start, ghost;
	let dragged = false;
	const under = ({ x, y }) => document.elementFromPoint(x, y);

	node.onpointerdown = (event) => {
		dragged = false;
		if (event.button || !event.isPrimary || node.disabled) return;
		start = event;
		node.setPointerCapture(event.pointerId);
	};
	node.onpointermove = ({ x, y }) => {
		if (!start || (!ghost && Math.hypot(x - start.x, y - start.y) < SLACK)) return;
		ghost ??= makeGhost();
		if (!ghost) return;
		ghost.style.translate = `${x}px ${y}px`;
		$(".over")?.classList.remove("over");
		under({ x, y })?.closest(".slot")?.classList.add("over");
	};
	// Or Chrome takes a quick drag for a fling, and the next tap for stopping it.
	node.addEventListener("touchmove", (event) => {
		if (ghost && !node.closest(".answer[tabindex='0'] .texts")) event.preventDefault();
	});
	node.onpointerup = node.onpointercancel = (event) => {
		ghost?.remove();
		$(".over")?.classList.remove("over");
		const target = under(event);
		dragged = Boolean(ghost) && !node.contains(target);
		start = ghost = null;
		if (dragged && event.type === "pointerup") drop(target);
	};
	node.addEventListener("click", (event) => {
		if (dragged && event.detail) event.stopImmediatePropagation();
	}, true);
}
