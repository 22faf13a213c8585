// Keeps the overview's figures current while its tab is in view.

const POLL_MS = 5000;
const box = document.querySelector("[data-live]");
const status = document.querySelector("[data-connection]");
const CONNECTED = status.textContent;
let shown = null;

function say(words) {
	// Setting the same text again would make a screen reader repeat it.
	if (status.textContent !== words) status.textContent = words;
}

function show(html) {
	const selecting = !getSelection().isCollapsed && box.contains(getSelection().anchorNode);
	if (html === shown || selecting) return;
	const focused = box.contains(document.activeElement) && document.activeElement.href;
	box.innerHTML = shown = html;
	[...box.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
}

async function refresh() {
	const reply = await fetch(box.dataset.live);
	if (reply.redirected || [403, 404].includes(reply.status)) location.reload();
	else if (reply.ok) show(await reply.text());
	else throw new Error(reply.statusText);
}

async function poll() {
	try {
		if (!document.hidden) await refresh();
		say(CONNECTED);
	} catch {
		say("The server does not answer, so these figures may be old.");
	}
	setTimeout(poll, POLL_MS);
}

setTimeout(poll, POLL_MS);
