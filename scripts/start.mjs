// `npm start -- ARGS`: the command, from a fresh clone. Without arguments it fills a generated example.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

const cli = `${process.cwd()}/dist/node/cli.js`;
function run(program, args, cwd) {
  const { status } = spawnSync(program, args, { stdio: "inherit", cwd });
  if (status !== 0) process.exit(status ?? 1);
}
const npm = (...args) => run(process.execPath, [process.env.npm_execpath, ...args, "--silent"]);
const command = (...args) => run(process.execPath, [cli, ...args], process.env.INIT_CWD);

if (!existsSync("node_modules")) npm("ci");
if (!existsSync(cli)) npm("run", "build");
const args = process.argv.slice(2);
if (args.length === 0) command("example", "expression", "-o", "example.tsv");
command(...(args.length > 0 ? args : ["example.tsv"]));
