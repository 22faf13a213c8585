// Buttons that take the enlarged image further, for questions that turn on a detail.

import { $, copy } from "../view.js";

const STEP = 1.6;
const [NARROWEST, WIDEST] = [200, 12000];
const view = $("#enlarged .view");
const buttons = copy("magnify");

function magnify(factor) {
	const image = $("img", view);
	const before = image.getBoundingClientRect();
	const [x, y] = [view.clientWidth / 2, view.clientHeight / 2];
	image.style.width = `${Math.min(WIDEST, Math.max(NARROWEST, before.width * factor))}px`;
	// What was in the middle stays there.
	const after = image.getBoundingClientRect();
	const grown = after.width / before.width;
	view.scrollBy(after.left + (x - before.left) * grown - x, after.top + (y - before.top) * grown - y);
}

$(".less", buttons).onclick = () => magnify(1 / STEP);
$(".more", buttons).onclick = () => magnify(STEP);
$("#enlarged form").prepend(buttons);
