// The next trials' images are held in memory, so that none waits for the network.

import { call, pause, urls } from "./api.js";
import { $, parts } from "./view.js";

const [ATTEMPTS, HELD, DECODED] = [3, 40, 4];
const held = new Map();
let wanted;

const urlsOf = ({ images = [], options = [], context = [] }) =>
	[...images, ...[...options, ...context].flatMap(({ image }) => image ?? [])];

async function download(url) {
	for (let failures = 0; failures < ATTEMPTS; ) {
		try {
			const cache = failures ? "reload" : "default";
			const reply = await fetch(url, { cache, signal: AbortSignal.timeout(60000) });
			const image = new Image();
			const blob = await reply.blob();
			if (reply.ok) {
				await new Promise((onload, onerror) => {
					Object.assign(image, { onload, onerror, src: URL.createObjectURL(blob) });
				});
				return Object.assign(image, { decoding: "sync", draggable: false });
			}
		} catch {
			// Either the image or the connection is at fault.
		}
		// It counts against the image only if the server can be reached.
		const { retries } = await call("GET", urls.intro);
		failures = retries ? 0 : failures + 1;
		await pause(200);
	}
}

function load(url) {
	if (!held.has(url)) held.set(url, download(url));
	return held.get(url);
}

/** A trial's images, its options' and its context; null if one is broken. */
export async function imagesOf(trial) {
	const images = await Promise.all(urlsOf(trial).map(async (url) =>
		(await load(url)) ?? (held.delete(url), load(url))));
	if (!images.every(Boolean)) return null;
	return images.map((image, i) => (images.indexOf(image) < i ? image.cloneNode() : image));
}

export async function lookAhead(trials) {
	const next = (wanted = trials.flatMap(urlsOf).slice(0, HELD));
	for (const [url, image] of held) {
		if (!next.includes(url) && held.delete(url)) image.then((it) => URL.revokeObjectURL(it?.src));
	}
	// Short of memory, the browser declines, and decodes when it paints.
	for (const url of next.slice(0, DECODED)) load(url).then((it) => it?.decode()).catch(() => {});
	for (const url of next) if (next === wanted) await load(url);
}

export function enlarge(image) {
	const dialog = $("#enlarged");
	const view = $(".view", dialog);
	const large = image.cloneNode();
	view.replaceChildren(large);
	// A mouse drags the image as a finger does, and only a click closes it.
	let moved;
	view.onpointerdown = () => (moved = 0);
	view.onmousemove = ({ buttons, movementX: x, movementY: y }) => {
		if (!buttons) return;
		view.scrollBy(-x, -y);
		moved += Math.hypot(x, y);
	};
	view.onclick = () => moved > 6 || dialog.close();
	dialog.showModal();
	// Fill the screen; where that gains little, as on a phone, go beyond it.
	const fit = Math.min(view.clientWidth, (view.clientHeight * image.width) / image.height);
	large.style.width = `${fit > image.width * 1.1 ? fit : image.width * 2}px`;
	large.scrollIntoView({ block: "center", inline: "center" });
	parts.magnify?.(image);
}
