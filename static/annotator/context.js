// Source and reference images, under their captions, before what is judged.

import { tiles } from "./tiles.js";
import { $, copy, say } from "./view.js";

function captioned(picture, caption) {
	const figure = copy("captioned", { caption });
	figure.append(picture);
	return figure;
}

/** They are the last of the trial's `count` images. */
export function addContext({ form, trial: { context }, pictureOf }, count) {
	const judged = $(".stage > .picture", form);
	const list = tiles(form);
	list.prepend(...context.map(({ caption }, i) => captioned(pictureOf(count - context.length + i, caption), caption)));
	if (!judged) return;
	const alt = ($("img", judged).alt = say("judged"));
	$(".zoom", judged).ariaLabel = say("enlarge", { alt });
	list.appendChild(captioned(judged, alt)).classList.add("judged");
}
