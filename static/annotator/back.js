// Going back to correct an answer. Each correction has the next revision number, and waits in the
// queue under a name of its own, so that the server keeps them all and the highest counts.

import { tell } from "./screens.js";
import { give, interrupt, isDone, listed, pending, state, stepOf } from "./session.js";
import * as store from "./store.js";
import { ask } from "./trial.js";
import { $, say, showProgress } from "./view.js";

const button = $("#back");
let position, previous, confirmed;

/** What this browser gave last, unless the server is known to hold as late an answer. */
function latest(trial) {
	const own = store.get(`last/${stepOf(trial)}`);
	const ahead = own && (!trial.answer || (own.revision ?? 0) > trial.revision);
	return ahead ? { revision: 0, ...own } : { ...trial.answer, revision: trial.revision };
}

const answered = () =>
	listed().filter((trial) => trial.correctable && isDone(stepOf(trial)) && Object.keys(latest(trial)).length > 1);

async function correct(trial, intro) {
	const total = listed().length;
	showProgress(total - pending().length, total, say("progress", { n: listed().indexOf(trial) + 1, total }));
	const { answer, changed } = await ask(trial, intro, { notice: "revisited", given: latest(trial) });
	if (changed) {
		// Read again, since another tab may have corrected it meanwhile.
		const now = listed().find((each) => each.position === trial.position) ?? trial;
		const revision = latest(now).revision + 1;
		give(`${stepOf(trial)}#${revision}`, { ...answer, revision });
	}
	position = answered().find((each) => each.position > trial.position)?.position;
}

/** The function that shows an earlier trial, if they have gone back to one. */
export function revisit(intro) {
	const trials = state.completed ? [] : answered();
	const trial = trials.find((each) => each.position === position);
	previous = trials.findLast((each) => !trial || each.position < position);
	button.hidden = !previous;
	if (state.completed) for (const step of store.under("last/")) store.remove(`last/${step}`);
	if (trial) return () => correct(trial, intro);
	if (pending().length || !previous) return;
	// A first list ends with the comment. A later one needs a screen to go back from.
	if (state.list_number === 1 ? isDone("comment") : confirmed === state.list_number) button.hidden = true;
	else if (state.list_number > 1) return () => tell("list-end").then(() => (confirmed = state.list_number));
}

button.onclick = () => {
	position = previous.position;
	interrupt();
};

// Unless the trial has a use for the key.
addEventListener("keydown", (event) => {
	const mine = event.key === "Backspace" && !button.hidden && event.target.matches("body, main :not(.typed)");
	if (mine) setTimeout(() => event.defaultPrevented || button.click());
});
