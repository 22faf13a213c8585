// Two pictures that are laid out, zoomed and moved together.

import { $, $$, copy, focusScreen } from "../view.js";
import { viewport } from "./viewport.js";

const [FIRST_ZOOM, ZOOM_STEP, KEY_STEP] = [2, 1.5, 60];
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** Side by side, unless one above the other shows them much larger. */
export function fitPair(pair) {
	const { clientWidth: width, clientHeight: height } = pair;
	const ratio = $(".picture", pair).style.getPropertyValue("--ratio");
	const [beside, above] = [Math.min(width / 2, height * ratio), Math.min(width, (height / 2) * ratio)];
	pair.classList.toggle("stacked", above > 1.2 * beside);
}

/** Both fill the screen. After a `click` on one, they are zoomed in on that spot. */
export function enlargeBoth(small, click) {
	const dialog = small.closest("form").appendChild(copy("linked"));
	const pair = $(".pair", dialog);
	pair.append(...$$(".picture", small).map((picture) => picture.cloneNode(true)));
	for (const button of $$(".zoom", pair)) button.remove();
	dialog.showModal();

	const views = $$(".picture", pair).map((picture) => viewport(picture, $(".frame", picture)));
	const both = (change, led = views[0]) => {
		change(led);
		for (const view of views) view.follow(led);
	};
	const zoomBy = (factor) => both((view) => view.zoomBy(factor));
	const fit = () => both((view) => (fitPair(pair), view.apply()));
	fit();
	new ResizeObserver(fit).observe(pair);
	if (click) {
		const { left, top, width, height } = click.target.getBoundingClientRect();
		const spot = { x: (click.clientX - left) / width, y: (click.clientY - top) / height };
		both((view) => view.zoomBy(FIRST_ZOOM, spot));
	}

	const fingers = new Map();
	$$(".picture", pair).forEach((picture, i) => {
		picture.onpointerdown = (event) => {
			picture.setPointerCapture(event.pointerId);
			fingers.set(event.pointerId, event);
		};
		picture.onpointermove = (event) => {
			const from = fingers.get(event.pointerId);
			if (!from) return;
			const other = [...fingers.values()].find((finger) => finger !== from);
			fingers.set(event.pointerId, event);
			both((view) => view.drag(from, event, other), views[i]);
		};
		picture.onpointerup = picture.onpointercancel = ({ pointerId }) => fingers.delete(pointerId);
		picture.onwheel = (event) => both((view) => view.wheel(event), views[i]);
	});

	$(".less", dialog).onclick = () => zoomBy(1 / ZOOM_STEP);
	$(".more", dialog).onclick = () => zoomBy(ZOOM_STEP);
	$(".close", dialog).onclick = () => dialog.close();
	dialog.onkeydown = (event) => {
		const { key } = event;
		event.stopPropagation(); // no key votes from in here
		if (ARROWS[key]) both((view) => view.moveBy(...ARROWS[key].map((way) => way * KEY_STEP)));
		else if (["+", "=", "-"].includes(key)) zoomBy(key === "-" ? 1 / ZOOM_STEP : ZOOM_STEP);
		else if (key.toLowerCase() === "z") dialog.close();
	};
	dialog.onclose = () => {
		dialog.remove();
		focusScreen();
	};
}
