// Painting a part of the image: by mouse, by one finger (two zoom and move), or by keyboard.

import { $, announce, copy, say } from "../view.js";
import { painting } from "./painting.js";
import { viewport, within } from "./viewport.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const [ZOOM_STEP, KEY_STEP] = [1.5, 0.025];
const percent = ({ x, y }) => ({ x: Math.round(x * 100), y: Math.round(y * 100) });

export function region({ form, box, trial, chose }) {
	const [picture, frame] = [$(".picture", form), $(".frame", form)];
	const [tools, layer] = [copy("brushes"), copy("paint")];
	const [absent, size, ring] = [$(".absent input", tools), $(".size input", tools), $(".ring", layer)];
	const ratio = Number(picture.style.getPropertyValue("--ratio"));
	const paint = painting($("canvas", layer), ratio, trial.limits);
	const view = viewport(picture, frame);
	const fingers = new Map();
	let aim = { x: 0.5, y: 0.5 };
	let drawing = false;

	form.classList.add("painting");
	if (trial.options.length) {
		form.classList.remove("unprompted");
		$(".eyebrow", form).textContent = say("part");
		$(".words", form).textContent = trial.options[0].text;
	}
	$(".zoom", picture).remove();
	$("img", picture).onclick = null;
	frame.append(layer);
	box.append(tools);

	const tool = () => $(":checked", $(".tools", tools)).value;
	// The brush keeps its size on screen, so zooming in gives finer strokes.
	const radius = () => size.value / 100 / view.zoom();

	function showBrush() {
		const width = `${200 * radius() * Math.max(1, 1 / ratio)}%`;
		Object.assign(ring.style, { left: `${aim.x * 100}%`, top: `${aim.y * 100}%`, width });
		picture.dataset.tool = tool();
		frame.style.setProperty("--zoom", view.zoom());
	}

	function mark(point, continuing) {
		drawing = continuing ? paint.extend(point) : paint.begin(point, radius(), tool() === "erase");
		absent.checked = false;
		chose(false);
		if (!drawing) $(".nudge", form).textContent = say("strokes-full");
	}

	function undo() {
		if (!paint.strokes.length) return;
		drawing = false;
		paint.undo();
		announce("undone");
		chose(true);
	}

	function zoomBy(factor, fixed) {
		view.zoomBy(factor, fixed);
		if (!fixed) aim = { ...view.centre };
		showBrush();
	}

	picture.onpointerdown = (event) => {
		if (event.button) return;
		picture.setPointerCapture(event.pointerId);
		fingers.set(event.pointerId, event);
		// The first finger of a pinch was not meant to paint.
		if (fingers.size > 1 && drawing) {
			paint.undo();
			chose(false);
		}
		drawing = false;
		const onImage = layer.contains(event.target);
		if (fingers.size === 1 && onImage && tool() !== "move") mark(view.pointAt(event), false);
	};
	picture.onpointermove = (event) => {
		const from = fingers.get(event.pointerId);
		const [other] = [...fingers.values()].filter((finger) => finger !== from);
		const { x, y } = view.pointAt(event);
		aim = { x: within(x, 0, 1), y: within(y, 0, 1) };
		showBrush();
		if (!from) return;
		fingers.set(event.pointerId, event);
		if (other || tool() === "move") view.drag(from, event, other);
		else if (drawing) mark(aim, true);
		if (other) showBrush();
	};
	picture.onpointerup = picture.onpointercancel = ({ pointerId }) => {
		fingers.delete(pointerId);
		if (drawing) $(".next", form).ariaDisabled = paint.isEmpty();
		drawing = false;
	};
	picture.onwheel = (event) => {
		view.wheel(event);
		showBrush();
	};

	$(".less", tools).onclick = () => zoomBy(1 / ZOOM_STEP);
	$(".more", tools).onclick = () => zoomBy(ZOOM_STEP);
	$(".undo", tools).onclick = undo;
	tools.oninput = showBrush;
	absent.onchange = () => chose(paint.strokes.length > 0);
	form.onkeydown = ({ key, ctrlKey, metaKey }) => {
		if (key === "z" && (ctrlKey || metaKey)) undo();
	};

	function steer([right, down], paints) {
		if (paints && !drawing) mark(aim, false);
		const step = Math.min(KEY_STEP / view.zoom(), radius());
		aim = { x: within(aim.x + right * step, 0, 1), y: within(aim.y + down * step, 0, 1) };
		if (paints && drawing) mark(aim, true);
		drawing &&= paints;
		view.reveal(aim);
		showBrush();
		announce(paints ? "marked" : "aim", percent(aim));
	}

	return {
		keys: say("region-keys"),
		lacks: () => !absent.checked && paint.isEmpty(drawing && fingers.size) && "paint-first",
		answer: () => (absent.checked ? { absent: true } : { strokes: paint.strokes }),
		key(name, { target, shiftKey, key }) {
			const onImage = !tools.contains(target) && !target.matches("button");
			if (["+", "=", "-"].includes(key)) zoomBy(key === "-" ? 1 / ZOOM_STEP : ZOOM_STEP, aim);
			else if (name === "Backspace") undo();
			else if (onImage && ARROWS[name]) steer(ARROWS[name], shiftKey);
			else if (onImage && name === " ") steer([0, 0], true);
			else return false;
			if (name === " ") drawing = false;
			if (onImage) layer.focus({ preventScroll: true });
			return true;
		},
		fit() {
			view.apply();
			showBrush();
		},
	};
}
