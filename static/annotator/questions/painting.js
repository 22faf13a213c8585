// The strokes on an image, drawn as the server turns them into a mask.

const SIDE = 1200;
const rounded = (share) => Math.round(Math.min(1, Math.max(0, share)) * 1e4) / 1e4;

export function painting(canvas, ratio, limits) {
	canvas.width = ratio > 1 ? SIDE : Math.max(1, SIDE * ratio);
	canvas.height = ratio > 1 ? Math.max(1, SIDE / ratio) : SIDE;
	const pen = canvas.getContext("2d");
	const strokes = [];
	const pixels = ({ x, y }) => [x * canvas.width, y * canvas.height];
	const hasRoom = () => strokes.reduce((sum, { points }) => sum + points.length, 0) < limits.points;

	function draw({ radius, erase }, points) {
		Object.assign(pen, { lineCap: "round", lineJoin: "round", lineWidth: 2 * radius * SIDE });
		pen.globalCompositeOperation = erase ? "destination-out" : "source-over";
		pen.strokeStyle = pen.fillStyle = "#f0f";
		pen.beginPath();
		pen.arc(...pixels(points[0]), radius * SIDE, 0, 2 * Math.PI);
		pen.fill();
		pen.beginPath();
		for (const point of points) pen.lineTo(...pixels(point));
		pen.stroke();
	}

	return {
		strokes,
		/** Reading pixels is slow, so in mid-stroke it goes by the strokes alone. */
		isEmpty(roughly) {
			if (strokes.every(({ erase }) => erase)) return true;
			if (roughly || !strokes.some(({ erase }) => erase)) return false;
			// The eraser leaves a faint rim, which the server's mask does not have.
			return !pen.getImageData(0, 0, canvas.width, canvas.height).data.some((value, i) => i % 4 === 3 && value > 160);
		},
		/** These two give false at a limit. */
		begin({ x, y }, radius, erase) {
			if (strokes.length >= limits.strokes || !hasRoom()) return false;
			const points = [{ x: rounded(x), y: rounded(y) }];
			strokes.push({ radius: rounded(radius), points, ...(erase && { erase }) });
			draw(strokes.at(-1), points);
			return true;
		},
		extend({ x, y }) {
			const stroke = strokes.at(-1);
			const ends = [stroke.points.at(-1), { x: rounded(x), y: rounded(y) }];
			const [[x0, y0], [x1, y1]] = ends.map(pixels);
			if (Math.hypot(x1 - x0, y1 - y0) < (stroke.radius * SIDE) / 3) return true;
			if (!hasRoom()) return false;
			stroke.points.push(ends[1]);
			draw(stroke, ends);
			return true;
		},
		undo() {
			strokes.pop();
			pen.clearRect(0, 0, canvas.width, canvas.height);
			for (const stroke of strokes) draw(stroke, stroke.points);
		},
	};
}
