// The page's controls. Every verdict comes from the verifier in the worker, and a bundle's text is only ever set as text.
"use strict";

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
	const found = document.getElementById(id);
	if (!(found instanceof type)) throw new Error(`the page lacks #${id}`);
	return found;
}

/** @param {string} id */
const part = (id) => element(id, HTMLElement);
const chooser = element("file", HTMLInputElement);
const cited = element("cited", HTMLInputElement);
const progress = element("progress", HTMLProgressElement);
const runs = element("runs", HTMLSelectElement);
const files = element("files", HTMLSelectElement);
const saver = element("save", HTMLAnchorElement);
const gzipped = Uint8Array.from(atob(part("wasm").textContent ?? ""), (character) => character.charCodeAt(0));
const compiled = new Response(new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip")))
	.arrayBuffer()
	.then(WebAssembly.compile);
const workerAddress = URL.createObjectURL(new Blob([part("worker").textContent ?? ""], { type: "text/javascript" }));

/** @type {Record<string, string>} */
const TONES = { 0: "good", 1: "bad", 2: "unsure", 3: "unsure", ok: "good", failed: "bad", error: "unsure", partial: "unsure" };

/** One file in a worker of its own. Once it is closed no call is answered, so no old verdict can reach the page. */
class Inspection {
	/** @param {File} file */
	constructor(file) {
		this.file = file;
		/** @type {((answer: Answer) => void)[]} */
		this.waiting = [];
		this.worker = new Worker(workerAddress);
		this.worker.onmessage = (event) => this.take(event.data);
		this.worker.onerror = (event) => this.take({ fault: event.message });
	}

	/** @param {Reply} reply */
	take({ progress: done, answer, fault }) {
		if (this.waiting.length === 0) return;
		if (done !== undefined) {
			progress.value = done;
			return;
		}
		const advice = "Choose the file again, or use the kbundle command.";
		this.waiting.shift()?.(answer ?? { error: `The verifier stopped (${fault}). ${advice}` });
		progress.hidden = this.waiting.length === 0;
	}

	/**
	 * @param {string} name
	 * @param {Value[]} values
	 * @returns {Promise<Answer>}
	 */
	call(name, ...values) {
		progress.hidden = false;
		progress.removeAttribute("value");
		compiled
			.then((code) => this.worker.postMessage({ name, values, file: this.file, code }))
			.catch((fault) => this.take({ fault: String(fault) }));
		return new Promise((resolve) => this.waiting.push(resolve));
	}

	close() {
		this.worker.terminate();
		this.waiting = [];
	}
}

/** @type {Inspection | undefined} */
let inspection;

function clear() {
	inspection?.close();
	inspection = undefined;
	URL.revokeObjectURL(saver.href);
	for (const id of ["progress", "result", "lines", "contents", "save"]) part(id).hidden = true;
	for (const id of ["verdict", "detail", "checks", "report", "runs", "files", "text"]) part(id).replaceChildren();
	delete part("result").dataset.exit;
}

/**
 * An id that is copied from a PDF may be broken over lines, and have ligatures or punctuation. A key may come with the
 * comment of its file.
 * @param {string} text
 * @returns {[id: string | null, key: string | null]}
 */
function idOrKey(text) {
	const compact = text.replace(/[\s\u00ad\u200b]/g, "");
	const key = /^(?:untrustedcomment:.*)?(RW[A-Za-z0-9+/]{54})$/.exec(compact);
	const id = /^(?:id:?)?\p{P}*((?:sha256:)?[0-9a-f]+)\p{P}*$/iu.exec(compact.normalize("NFKC").replace(/\p{Pd}/gu, ""));
	return key ? [null, key[1]] : [id?.[1] ?? (compact || null), null];
}

/** @param {Line} line */
function row({ name, outcome = "", detail }) {
	const cells = [document.createElement("th"), document.createElement("td"), document.createElement("td")];
	[cells[0].textContent, cells[1].textContent, cells[2].textContent] = [name, outcome, detail];
	cells[0].scope = "row";
	cells[1].className = TONES[outcome] ?? "";
	const made = document.createElement("tr");
	made.append(...cells);
	return made;
}

/** @param {Answer} answer */
function showVerdict({ exit = 2, verdict = "could not be checked", id, error, checks = [], remarks = [] }) {
	const advice = exit === 3 ? "\nAnyone could have signed this. Paste the id that the paper cites, or the author's key." : "";
	part("result").hidden = false;
	part("result").dataset.exit = String(exit);
	part("verdict").textContent = verdict;
	part("verdict").className = TONES[exit];
	part("detail").textContent = error ?? `${id}${advice}`;
	part("checks").replaceChildren(...[...checks, ...remarks].map(row));
	part("lines").hidden = checks.length === 0;
}

/** @param {Answer} answer */
function showReport({ text, error }) {
	if (text === undefined) {
		part("report").textContent = `There is no report: ${error}`;
		return;
	}
	const frame = document.createElement("iframe");
	saver.href = URL.createObjectURL(new Blob([text], { type: "text/html" }));
	saver.hidden = false;
	frame.setAttribute("sandbox", "");
	frame.title = "The report";
	// Without this base, a link within the report would lead to this page.
	frame.srcdoc = text.replace("<head>", '<head><base href="about:srcdoc">');
	part("report").replaceChildren(frame);
}

async function showFile() {
	const [run, path] = [runs.selectedIndex, files.value];
	part("text").textContent = "";
	const answer = path ? await inspection?.call("web_file", run, path) : undefined;
	if (answer === undefined || run !== runs.selectedIndex || path !== files.value) return;
	part("text").textContent = answer.text ?? answer.error ?? "";
	part("text").className = answer.text === undefined ? "unsure" : "";
}

// Sources come first, then the commands, and last what only a program reads.
const FOLDERS = ["data/sources/", "data/build/commands.txt", "data/"];

/** @param {string} path */
function place(path) {
	const index = path.startsWith("data/git/") ? -1 : FOLDERS.findIndex((folder) => path.startsWith(folder));
	return index < 0 ? FOLDERS.length : index;
}

async function showFiles() {
	const run = runs.selectedIndex;
	files.replaceChildren();
	part("text").textContent = "";
	const answer = await inspection?.call("web_files", run);
	if (run !== runs.selectedIndex) return;
	files.replaceChildren();
	for (const { path, name, size } of (answer?.files ?? []).sort((a, b) => place(a.path) - place(b.path)))
		files.add(new Option(`${name} (${size} bytes)`, path));
	part("text").textContent = answer?.error ?? "Choose a file to read it.";
	part("text").className = "soft";
}

async function check() {
	const file = chooser.files?.[0];
	clear();
	if (file === undefined) return;
	const current = new Inspection(file);
	inspection = current;
	part("result").hidden = false;
	part("verdict").textContent = "checking";
	part("verdict").className = "soft";
	const answer = await current.call("web_verify", file.name, ...idOrKey(cited.value));
	showVerdict(answer);
	if (answer.runs === undefined) return;
	part("contents").hidden = false;
	part("rerun").textContent = answer.rerun ?? "";
	part("runnable").hidden = answer.rerun === undefined;
	part("reported").hidden = answer.rerun !== undefined;
	for (const name of answer.runs) runs.add(new Option(name));
	part("members").hidden = answer.runs.length === 1;
	showReport(await current.call("web_report"));
	await showFiles();
}

/** @param {DataTransfer} dropped */
function takeDrop(dropped) {
	// A browser hides the links in a folder, so its verdict could differ from the command's.
	const isFolder = dropped.items[0].webkitGetAsEntry()?.isDirectory;
	if (dropped.files.length === 1 && !isFolder) {
		chooser.files = dropped.files;
		check();
		return;
	}
	clear();
	chooser.value = "";
	showVerdict({ error: isFolder ? "Drop the tar file itself, not an unpacked folder." : "Drop one file at a time." });
}

part("form").addEventListener("submit", (event) => {
	event.preventDefault();
	check();
});
chooser.addEventListener("change", check);
// A verdict never stands beside another id than its own.
cited.addEventListener("input", (event) => {
	if (event instanceof InputEvent && event.inputType === "insertFromPaste") check();
	else clear();
});
runs.addEventListener("change", showFiles);
files.addEventListener("change", showFile);
document.addEventListener("dragover", (event) => {
	if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
});
document.addEventListener("drop", (event) => {
	if (!event.dataTransfer?.files.length) return;
	event.preventDefault();
	takeDrop(event.dataTransfer);
});
