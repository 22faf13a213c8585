// Buttons that take the enlarged image further, for questions that turn on a detail.

import { $, $$, copy } from "./view.js";

const STEP = 1.6;
const [NARROWEST, WIDEST] = [200, 12000];
const view = $("#enlarged .view");
const buttons = copy("magnify");
const caption = copy("enlarged-name");
const large = () => $("img", view);
let images, shown;

function resize(width) {
	const image = large();
	const before = image.getBoundingClientRect();
	const [x, y] = [view.clientWidth / 2, view.clientHeight / 2];
	image.style.width = `${Math.min(WIDEST, Math.max(NARROWEST, width))}px`;
	// What was in the middle stays there.
	const after = image.getBoundingClientRect();
	const grown = after.width / before.width;
	view.scrollBy(after.left + (x - before.left) * grown - x, after.top + (y - before.top) * grown - y);
}

/** The stage's next image, at the same size and spot, so that a difference leaps out. */
function flip() {
	shown = images[(images.indexOf(shown) + 1) % images.length];
	const { scrollLeft, scrollTop } = view;
	Object.assign(large(), { src: shown.src, alt: (caption.textContent = shown.alt) });
	view.scrollTo(scrollLeft, scrollTop);
}

/** Called once `image` is enlarged. */
export function magnify(image) {
	[images, shown] = [$$(".stage .frame > img"), image];
	$(".flip", buttons).hidden = caption.hidden = images.length < 2;
	caption.textContent = image.alt;
	// A lossless copy is there to be seen whole, pixel for pixel.
	if ("lossless" in buttons.dataset) resize(Math.max(large().width, image.naturalWidth));
}

$(".less", buttons).onclick = () => resize(large().width / STEP);
$(".more", buttons).onclick = () => resize(large().width * STEP);
$(".actual", buttons).onclick = () => resize(large().naturalWidth);
$(".flip", buttons).onclick = flip;
$("#enlarged form").prepend(buttons);
$("#enlarged").append(caption);
