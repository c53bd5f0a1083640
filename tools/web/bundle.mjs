// The second half of `build`: from the generated wasm and the TypeScript to the package and the page.

import { execFileSync } from "node:child_process";
import { readFile, readdir, rm, writeFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const common = { bundle: true, format: "esm", target: "es2022", logLevel: "warning" };
await Promise.all(["client/dist", "dist"].map((folder) => rm(folder, { recursive: true, force: true })));

// The wasm goes inside the module, since bundlers differ in how they find a file beside one.
// Without a URL to its own folder, the loader that wasm-bindgen wrote gives them no file to look for either.
const define = { "import.meta.url": "undefined" };
await build({ ...common, entryPoints: ["client/src/index.ts"], outdir: "client/dist", loader: { ".wasm": "binary" }, define });
execFileSync("npx", ["tsc", "--project", "client"], { stdio: "inherit" });

await build({
  ...common,
  entryPoints: ["game/main.ts", "game/style.css", "game/index.html", "game/icon.svg"],
  outdir: "dist",
  minify: true,
  alias: { "krait-client": "./client/dist/index.js" },
  loader: { ".html": "copy", ".svg": "copy", ".frag": "text", ".vert": "text" },
});
for (const file of await readdir("dist")) await writeFile(`dist/${file}.gz`, gzipSync(await readFile(`dist/${file}`), { level: 9 }));
