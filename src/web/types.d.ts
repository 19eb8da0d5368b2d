// The types that page.js and worker.js share, and the part of Emscripten's module that they use.

type Value = string | number | null;

/** A call of a function of bridge.h. The worker takes the file and the compiled WebAssembly from the first. */
interface Call {
	name: string;
	values: Value[];
	file: File;
	code: WebAssembly.Module;
}

interface Line {
	name: string;
	outcome?: string;
	detail: string;
}

/** What such a function returns. Each fills in the keys that concern it. */
interface Answer {
	error?: string;
	exit?: number;
	verdict?: string;
	id?: string;
	checks?: Line[];
	remarks?: Line[];
	runs?: string[];
	rerun?: string;
	text?: string;
	files?: { path: string; name: string; size: number }[];
}

interface Reply {
	progress?: number;
	answer?: Answer;
	fault?: string;
}

type ReadFunction = (stream: unknown, memory: Int8Array, offset: number, length: number, position: number) => number;

interface Verifier {
	ccall(name: string, returns: "string", types: string[], values: Value[]): string;
	FS: {
		filesystems: { WORKERFS: unknown };
		mkdir(path: string): void;
		chdir(path: string): void;
		mount(type: unknown, options: { blobs: { name: string; data: Blob }[] }, path: string): void;
		lookupPath(path: string): { node: { stream_ops: { read: ReadFunction } } };
	};
}

declare function createVerifier(options: {
	instantiateWasm(imports: WebAssembly.Imports, take: (instance: WebAssembly.Instance) => void): void;
}): Promise<Verifier>;
