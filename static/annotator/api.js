// Requests that are repeated until the server itself answers.

import { $, say } from "./view.js";

export const urls = document.body.dataset;

export class Refusal extends Error {
	constructor({ code, detail }) {
		super(detail);
		this.code = code;
	}
}

let failures = 0;

function reached(yes) {
	failures = yes ? 0 : failures + 1;
	const offline = failures > 1;
	if (offline !== document.body.classList.contains("offline")) {
		document.body.classList.toggle("offline");
		$("#connection").textContent = offline ? say("offline") : "";
	}
}

export function pause(ms) {
	return new Promise((resolve) => {
		const wake = () => resolve(removeEventListener("online", wake));
		addEventListener("online", wake);
		setTimeout(wake, ms);
	});
}

export async function call(method, url, body, token) {
	const headers = { "Content-Type": "application/json" };
	if (token) headers.Authorization = `Bearer ${token}`;
	const request = { method, headers, body: JSON.stringify(body), cache: "no-store" };
	for (let retries = 0; ; retries++) {
		const signal = AbortSignal.timeout(15000 * Math.min(retries + 1, 4));
		try {
			const reply = await fetch(url, { ...request, signal });
			const { ok, status } = reply;
			// What is not our JSON came from a proxy or a hotel's login page, and proves nothing.
			const data = status === 204 ? {} : await reply.json();
			if (data.code === "too_many") {
				reached(true);
				$(".waiting .online-only").textContent = data.detail;
				// Spread out, so that those who wait do not all come back at once.
				await pause(1000 * (data.retry_after + 3 * Math.random()));
				continue;
			}
			if (ok || (data.code && status < 500 && status !== 429)) {
				reached(true);
				return { ok, status, data, retries };
			}
		} catch {
			// No connection: try again below.
		}
		reached(false);
		await pause(Math.min(400 * 2 ** retries, 8000) * (0.5 + Math.random() / 2));
	}
}

export function accepted({ ok, data }) {
	if (!ok) throw new Refusal(data);
	return data;
}
