// A trial is locked until the server holds the answers that lead to it.

import { done, pending, refresh, sendAll, state, stepOf } from "./session.js";
import { copy, show } from "./view.js";

export async function unlock() {
	const { position } = pending()[0];
	const waits = () => pending()[0]?.position === position && pending()[0].locked;
	show(copy("waiting"));
	await sendAll();
	// Another tab may have sent them. What nobody has sent is asked again.
	if (waits()) await refresh();
	if (!waits()) return;
	for (const trial of state.trials) {
		if (trial.position < position && !trial.answered) done.delete(stepOf(trial));
	}
}
