// Runs the engine once, in the Python that the page will use: that works the examples, and leaves the bytecode.
// Arguments: the folder of Python packages, and a JSON file of requests, which is replaced by their answers.
import { readFileSync, writeFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const [packages, file] = process.argv.slice(2);
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/packages", packages);
const answer = pyodide.runPython(`
import compileall, sys
sys.path.append("/packages")
sys.dont_write_bytecode = False
compileall.compile_dir("/packages/symest", quiet=1)
from engine import answer
answer`);
const requests = JSON.parse(readFileSync(file, "utf8"));
writeFileSync(file, `[${requests.map((request) => answer(JSON.stringify(request)))}]`);
