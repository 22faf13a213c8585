// Follows a background job, and reloads the page when it ends.

const POLL_MS = 1000;
const box = document.querySelector("[data-job]");
const [step, count, bar] = ["[data-step]", "[data-count]", "progress"].map((part) =>
	box.querySelector(part),
);

function show({ step: words, done, total }) {
	// Setting the same text again would make a screen reader repeat it.
	if (step.textContent !== words) step.textContent = words;
	count.textContent = total ? `${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : "";
	if (total) Object.assign(bar, { max: total, value: done });
	else bar.removeAttribute("value");
}

async function poll() {
	try {
		const reply = await fetch(box.dataset.job);
		const turnedAway = reply.redirected || [403, 404].includes(reply.status);
		const progress = turnedAway ? null : await reply.json();
		if (turnedAway || progress.ended) {
			location.reload();
			return;
		}
		show(progress);
	} catch {
		show({ step: "The server does not answer. Still trying…" });
	}
	setTimeout(poll, POLL_MS);
}

setTimeout(poll, POLL_MS / 2);
