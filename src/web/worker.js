// Runs the verifier apart from the page, which so stays responsive, and lets it read the reader's file piece by piece.
"use strict";

// Each read is a round trip to the browser's main process, so a run of reads fetches more and more at a time.
const LARGEST_READ = 2 << 20;

const garbage = { bytes: 0, ballast: new ArrayBuffer(0) };

/**
 * Every read leaves a buffer behind, and Chromium lets some 250 MiB of them pile up. A larger buffer that is never
 * touched takes no memory, but counts towards the next garbage collection.
 * @param {number} bytes
 */
function prodCollector(bytes) {
	garbage.bytes += bytes;
	if (garbage.bytes < LARGEST_READ) return;
	garbage.bytes = 0;
	garbage.ballast = new ArrayBuffer(32 * LARGEST_READ);
}

/**
 * A read function for Emscripten's file system.
 * @param {File} file
 * @param {(bytes: number) => void} count
 * @returns {ReadFunction}
 */
function readerOf(file, count) {
	const reader = new FileReaderSync();
	let start = 0;
	let held = new Uint8Array(0);
	return (_stream, memory, offset, length, position) => {
		if (position >= file.size) return 0;
		if (position < start || position >= start + held.length) {
			const ahead = position === start + held.length ? Math.min(2 * held.length, LARGEST_READ) : 0;
			start = position;
			held = new Uint8Array(reader.readAsArrayBuffer(file.slice(start, start + Math.max(length, ahead))));
			count(held.length);
			prodCollector(held.length);
		}
		const piece = held.subarray(position - start, position - start + length);
		memory.set(piece, offset);
		return piece.length;
	};
}

/** @type {Verifier} */
let verifier;
let bytesRead = 0;

/** @param {Call} first */
async function start({ file, code }) {
	let told = 0;
	verifier = await createVerifier({ instantiateWasm: (imports, take) => take(new WebAssembly.Instance(code, imports)) });
	const { FS } = verifier;
	FS.mkdir("/input");
	FS.mount(FS.filesystems.WORKERFS, { blobs: [{ name: file.name, data: file }] }, "/input");
	FS.chdir("/input");
	const { node } = FS.lookupPath(file.name);
	const read = readerOf(file, (bytes) => {
		bytesRead += bytes;
		if (Math.abs(bytesRead - told) < file.size / 100) return;
		told = bytesRead;
		postMessage({ progress: Math.min(bytesRead / file.size, 1) });
	});
	node.stream_ops = { ...node.stream_ops, read };
}

/** @type {Promise<void> | undefined} */
let started;

self.onmessage = async (/** @type {MessageEvent<Call>} */ { data }) => {
	try {
		started ??= start(data);
		await started;
		bytesRead = 0;
		const types = data.values.map((value) => (typeof value === "number" ? "number" : "string"));
		postMessage({ answer: JSON.parse(verifier.ccall(data.name, "string", types, data.values)) });
	} catch (fault) {
		postMessage({ fault: String(fault) });
	}
};
