// Python, and symest in it. Each message is one job; the replies are its progress, and then its answer.
import { loadPyodide } from "./pyodide/pyodide.mjs";

const PACKAGES = "/packages";
let site, python, engine;
const installed = new Set();
const download = { done: 0, total: 0 };

// Pyodide fetches its own files, so the bytes are counted here.
const plainFetch = self.fetch;
self.fetch = async (...request) => {
  const response = await plainFetch(...request);
  if (!response.ok) throw new Error(`${response.url} could not be fetched (${response.status})`);
  const counter = new TransformStream({
    transform(chunk, next) {
      download.done += chunk.length;
      postMessage({ fetched: Math.min(download.done / download.total, 1), bytes: download.total });
      next.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter), response);
};

function expect(files) {
  Object.assign(download, { done: 0, total: files.reduce((sum, file) => sum + site.sizes[file], 0) });
}

async function install(files, runtime = python) {
  const fetched = files.map(async (file) => file.endsWith(".whl") || (await fetch(file)).arrayBuffer());
  [python] = await Promise.all([runtime, ...fetched]);
  for (const [position, file] of files.entries()) {
    if (file.endsWith(".whl")) {
      const errorCallback = (message) => {
        throw new Error(message);
      };
      await python.loadPackage(new URL(file, location).href, { messageCallback() {}, errorCallback });
    } else python.unpackArchive(await fetched[position], "zip", { extractDir: PACKAGES });
    installed.add(file);
  }
  python.runPython("import importlib; importlib.invalidate_caches()");
}

async function start(job) {
  const files = [...site.packages.core, ...(job === "derive" ? site.packages.sympy : [])];
  expect([...files, ...Object.keys(site.sizes).filter((file) => /^pyodide\/.*(wasm|zip|json)$/.test(file))]);
  await install(files, loadPyodide());
  python.runPython(`import sys; sys.path.append("${PACKAGES}")`);
  engine = python.pyimport("engine");
  engine.defer(python.toPy(Object.keys(site.packages)));
}

async function run(request, table) {
  const answer = JSON.parse(engine.answer(JSON.stringify(request), python.toPy(table ?? new Uint8Array())));
  const files = (site.packages[answer.needs] ?? []).filter((file) => !installed.has(file));
  if (!files.length) return answer;
  expect(files);
  await install(files);
  postMessage({ working: true });
  return run(request, table);
}

self.onmessage = async ({ data }) => {
  try {
    site ??= data.site;
    if (!engine) await start(data.request.job);
    postMessage({ working: true });
    postMessage({ answer: await run(data.request, data.table) });
  } catch (error) {
    postMessage({ failure: String(error.message ?? error).trim().split("\n").at(-1) });
  }
};
