// A question's next step is locked until the server holds the answer before it.

import { done, pending, refresh, sendAll, stepOf } from "../session.js";
import { copy, show } from "../view.js";

export async function unlock() {
	const { position } = pending()[0];
	const waits = () => pending()[0]?.position === position && pending()[0].locked;
	show(copy("waiting"));
	await sendAll();
	// Another tab may have sent that answer. If nobody has, it is asked again.
	if (waits()) await refresh();
	if (waits()) done.delete(stepOf({ position: position - 1 }));
}
