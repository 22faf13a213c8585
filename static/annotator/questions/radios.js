/** Radio buttons that answer a question. `keys` names each one's key, and `start` is checked. */
export function radios(inputs, { name }, keys, start, chose) {
	let decided = start >= 0;
	inputs.forEach((input, i) => {
		Object.assign(input, { name: `q-${name}`, checked: i === start });
		input.onchange = () => {
			chose(decided, true);
			decided = true;
		};
	});
	return {
		chosen: () => inputs.findIndex(({ checked }) => checked),
		key(typed) {
			const input = inputs[keys.indexOf(typed)];
			input?.focus();
			// Also if it is chosen already, since the key still means "this one, and on".
			if (input?.checked) chose(false, true);
			else input?.click();
			return input;
		},
	};
}
