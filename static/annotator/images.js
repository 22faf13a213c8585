// Images are held in memory before they are needed, so that no trial waits for the network.

import { call, pause, urls } from "./api.js";
import { $ } from "./view.js";

const ATTEMPTS = 3;
const DECODED_AHEAD = 4;
const held = new Map();

const urlsOf = ({ images = [], options = [] }) => [...images, ...options.flatMap(({ image }) => image ?? [])];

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
	held.delete(url);
}

function load(url) {
	if (!held.has(url)) held.set(url, download(url));
	return held.get(url);
}

/** A trial's images, then those of its options; null if one is broken. */
export async function imagesOf(trial) {
	const images = await Promise.all(urlsOf(trial).map(load));
	if (!images.every(Boolean)) return null;
	return images.map((image, i) => (images.indexOf(image) < i ? image.cloneNode() : image));
}

export function decodeAhead(trials) {
	for (const url of trials.slice(0, DECODED_AHEAD).flatMap(urlsOf)) {
		// Short of memory, the browser declines, and decodes when it paints.
		load(url).then((image) => image?.decode()).catch(() => {});
	}
}

export async function fetchAll(trials) {
	for (const trial of trials) await imagesOf(trial);
}

export function enlarge(image) {
	const dialog = $("#enlarged");
	const view = $(".view", dialog);
	const large = image.cloneNode();
	view.replaceChildren(large);
	view.onclick = () => dialog.close();
	dialog.showModal();
	// Fill the screen; where that gains little, as on a phone, go beyond it.
	const fit = Math.min(view.clientWidth, (view.clientHeight * image.width) / image.height);
	large.style.width = `${fit > image.width * 1.1 ? fit : image.width * 2}px`;
	large.scrollIntoView({ block: "center", inline: "center" });
}
