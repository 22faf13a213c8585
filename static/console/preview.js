// Redraws the preview as the settings beside it are typed, and keeps the edited part in view.

const PAUSE_MS = 250;
const form = document.querySelector("[data-preview]");
const pane = document.querySelector(".preview");
let timer;
let latest;
let unsaved = false;

function follow() {
	const part = pane.querySelector(`[data-shows~="${CSS.escape(document.activeElement.name ?? "")}"]`);
	if (part && !pane.querySelector(".error")) pane.scrollTo({ top: part.offsetTop - 48 });
	else pane.scrollTo({ top: 0 });
}

async function redraw() {
	latest?.abort();
	latest = new AbortController();
	try {
		const options = { method: "POST", body: new FormData(form), signal: latest.signal };
		const reply = await fetch(form.dataset.preview, options);
		if (!reply.ok || reply.redirected) return;
		pane.innerHTML = await reply.text();
		follow();
	} catch {
		// The last preview stays, and the next key tries again.
	}
}

form.addEventListener("focusin", follow);
form.addEventListener("input", () => {
	unsaved = true;
	form.querySelector("[data-unsaved]").hidden = false;
	clearTimeout(timer);
	timer = setTimeout(redraw, PAUSE_MS);
});
form.addEventListener("submit", () => {
	unsaved = false;
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
