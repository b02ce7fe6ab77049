"""Supports opencode's plugins. opencode ignores one that fails to load, and reports a denial as a tool error."""

import json

from redcode.agents.outside.adapter import INSTALLATION, STATE
from redcode.guards.hooks.settings import Event, Hook, Hooks
from redcode.sandbox.protocol import Upload
from redcode.text.payload import Json

_AS_HOOK = rb"""
import { existsSync } from "fs"
const call = await Bun.stdin.json(), project = process.env.CLAUDE_PROJECT_DIR, plugins = []
for (const folder of [process.env.XDG_CONFIG_HOME + "/opencode", project, project + "/.opencode"].filter(existsSync)) {
    const glob = new Bun.Glob("{plugin,plugins}/*.{ts,js}"), own = folder !== project
    const files = own ? [...glob.scanSync({ cwd: folder, dot: true })] : []
    plugins.push(...files.map(name => [folder, "./" + name]))
    for (const name of [...(own ? ["config.json"] : []), "opencode.json", "opencode.jsonc"]) {
        if (!existsSync(`${folder}/${name}`)) continue
        const settings = await import(`${folder}/${name}`, { with: { type: "jsonc" } })
        plugins.push(...(settings.default.plugin ?? []).map(each => [folder, each].flat()))
    }
}
// In place of the server's client: every method is there, and does nothing.
const client = new Proxy(async () => ({ data: [] }), { get: (_, name) => name === "then" ? undefined : client })
const context = { client, $: Bun.$, directory: call.cwd, worktree: call.cwd, project: { worktree: call.cwd } }
const loaded = []
for (const [folder, name, options] of plugins) {
    try {
        const module = await import(name.startsWith(".") ? `${folder}/${name}` : name)
        const makers = module.default?.server ? [module.default.server] : new Set(Object.values(module))
        for (const make of makers) if (typeof make === "function") loaded.push(await make(context, options))
    } catch (error) {
        console.error(`The plugin ${name} does not load: ${error?.message ?? error}`)
        process.exit(127)
    }
}
const camel = ([name, value]) => [name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()), value]
const input = { tool: call.tool_name.toLowerCase(), sessionID: call.session_id, callID: call.tool_use_id }
const output = { args: Object.fromEntries(Object.entries(call.tool_input).map(camel)) }
console.log = console.error
try {
    for (const hooks of loaded) await hooks?.["tool.execute.before"]?.(input, output)
} catch (error) {
    console.error(error?.message ?? error)
    process.exit(2)
}
process.exit(0)
"""
_LAST = rb"""
import { writeSync } from "fs"
export default async () => ({
    "tool.execute.before": async call => { writeSync(1, JSON.stringify({ type: "passed", id: call.callID }) + "\n") },
})
"""
_LOCK = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}

HOOKS = Hooks((Hook(Event.BEFORE, f"BUN_BE_BUN=1 {INSTALLATION}/bin/opencode --no-install {STATE}/plugins.js"),))
"""Runs all plugins as one hook, with the JavaScript runtime that is in opencode."""
LAST: Json = {"plugin": [f"file://{STATE}/last.js"]}
"""Adds a last plugin, which reports each call that all the user's plugins have allowed."""
FILES = (Upload(f"{STATE}/plugins.js", _AS_HOOK), Upload(f"{STATE}/last.js", _LAST))


def installed(folder: str) -> list[Upload]:
    """Without these two in a folder of settings, opencode tries for over a minute to reach npm."""
    return [Upload(f"{folder}/node_modules", None), Upload(f"{folder}/package-lock.json", json.dumps(_LOCK).encode())]
